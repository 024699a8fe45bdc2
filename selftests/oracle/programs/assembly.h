/* SPDX-License-Identifier: GPL-2.0 */
typedef void visit_t(void (*callback)(void));

extern visit_t *const visits[];
visit_t unprovable;
