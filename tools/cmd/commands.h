/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of stackprof. Each has its own name in argv[0], and returns the exit status. */
#ifndef _STACKPROF_COMMANDS_H
#define _STACKPROF_COMMANDS_H

int cmd_push(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_count(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_annotate(int argc, char **argv);
int cmd_script(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_table(int argc, char **argv);
int cmd_doctor(int argc, char **argv);

#endif /* _STACKPROF_COMMANDS_H */
