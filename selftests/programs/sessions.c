// SPDX-License-Identifier: GPL-2.0
/*
 * Sessions by the ioctls alone.
 *
 *	sessions hold COUNT	attaches that many, prints a line, and waits to be killed
 *	sessions scribble	samples itself fast, and overwrites its mappings until it is killed
 *	sessions churn SEED	has children use sessions at random, and kills them, until it is
 *				sent SIGTERM; prints how many started
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"
#include "uapi/stackprof.h"

#define RING_BYTES	(16 * STACKPROF_RING_BYTES_MIN)
#define NR_CHILDREN	4

struct session {
	int control;
	struct stackprof_attach attach;
	struct stackprof_ring *positions;
};

static volatile sig_atomic_t stopping;

/* The module may be in the middle of a reload. */
static int attach(struct session *session, unsigned int flags)
{
	session->control = open("/proc/stackprof/control", O_RDWR);
	session->attach = (struct stackprof_attach){ flags, RING_BYTES };
	if (session->control < 0 || ioctl(session->control, STACKPROF_IOC_ATTACH, &session->attach))
		return -1;
	session->positions = mmap(NULL, (session->attach.nr_cpus + 1) * sizeof(*session->positions),
				  PROT_READ | PROT_WRITE, MAP_SHARED, session->control, 0);
	return session->positions == MAP_FAILED ? -1 : 0;
}

static int add_event(const struct session *session, const char *name, unsigned int frequency)
{
	struct stackprof_event event = { .frequency = frequency };

	snprintf(event.name, sizeof(event.name), "%s", name);
	return ioctl(session->control, STACKPROF_IOC_ADD_EVENT, &event);
}

/* A @pid of 0 samples everything. */
static int start(const struct session *session, __u32 pid)
{
	const struct stackprof_start request = { session->attach.settings, .nr_pids = !!pid,
						 .pids = (unsigned long)&pid };

	return ioctl(session->control, STACKPROF_IOC_START, &request);
}

/* Half of the time the tail is plausible, so that the module goes on writing. */
static void scribble_on(const struct session *session)
{
	const unsigned int ring = random() % (session->attach.nr_cpus + 1);
	struct stackprof_ring *position = &session->positions[ring];
	char *data = mmap(NULL, RING_BYTES / 2, PROT_WRITE, MAP_SHARED, session->control,
			  (off_t)STACKPROF_RING_OFFSET(ring));

	position->size = random();
	position->tail = random() % 2 ? position->head - random() % 4096 : random() << 1;
	if (random() % 16 == 0)
		position->head = random();
	if (data == MAP_FAILED)
		return;
	memset(data + random() % (RING_BYTES / 4), (int)random(), 8192);
	munmap(data, RING_BYTES / 2);
}

static int hold(long count)
{
	struct session session;

	while (count--)
		if (attach(&session, 0))
			err(1, "attaching");
	puts("holding");
	fflush(stdout);
	return pause();
}

static int scribble(void)
{
	struct session session;

	if (attach(&session, STACKPROF_ATTACH_SPILL) || add_event(&session, "cpu-clock", 1999) ||
	    start(&session, getpid()))
		err(1, "starting");
	for (;;) {
		scribble_on(&session);
		spin(10000);
	}
}

static void add_any_event(const struct session *session)
{
	static const char *const events[] = {
		"cpu-clock", "timer", "page-faults", "off-cpu", "calls:vfs_read", "nonsense",
		"off-cpu", "trace:any", "kprobe:any", "uprobe:any", "alloc", "alloc-calls",
	};

	add_event(session, events[random() % (sizeof(events) / sizeof(*events))],
		  20 << random() % 5);
}

/* It fits whichever kind of event it goes to. The program's code lies in its file as in memory. */
static FRAME void add_any_probe(const struct session *session)
{
	static const char *const names[] = {
		"sched:sched_switch", "syscalls:sys_enter_ioctl", "kmem:kfree", "do_nanosleep",
	};
	const bool in_file = random() % 2;
	struct stackprof_probe probe = {
		.event = random() % 4,
		.fd = in_file ? open("/proc/self/exe", O_RDONLY) : -1,
		.offset = in_file ? (const char *)add_any_probe - __executable_start : 0,
		.factors = random() % 2,
	};

	snprintf(probe.name, sizeof(probe.name), "%s", names[random() % 4]);
	ioctl(session->control, STACKPROF_IOC_ADD_PROBE, &probe);
	close(probe.fd);
}

/* Steps come in any order, so many are refused. */
static void use_at_random(long *nr_started)
{
	struct stackprof_stats stats;
	struct session session;

	if (attach(&session, random() % 2 * STACKPROF_ATTACH_SPILL))
		return;
	for (long n = random() % 4; n >= 0; n--)
		add_any_event(&session);
	for (long n = random() % 16; n; n--)
		add_any_probe(&session);
	if (!start(&session, random() % 2 * getppid()))
		__atomic_fetch_add(nr_started, 1, __ATOMIC_RELAXED);
	for (long n = random() % 64; n; n--) {
		switch (random() % 32) {
		case 0:
			ioctl(session.control, STACKPROF_IOC_STOP);
			break;
		case 1:
			add_any_event(&session);
			start(&session, 0);
			break;
		case 2 ... 7:
			ioctl(session.control, STACKPROF_IOC_STATS, &stats);
			ioctl(session.control, STACKPROF_IOC_FLUSH);
			close(ioctl(session.control, STACKPROF_IOC_OPEN, random() % 64));
			break;
		case 16 ... 17:
			add_any_probe(&session);
			ioctl(session.control, STACKPROF_IOC_SWEEP);
			break;
		case 8 ... 15:
			scribble_on(&session);
			break;
		default:
			usleep(random() % 50000);
		}
	}
}

static void on_term(int number)
{
	stopping = 1;
}

static int churn(void)
{
	long *nr_started = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t children[NR_CHILDREN] = {};

	signal(SIGTERM, on_term);
	while (!stopping) {
		pid_t *child = &children[random() % NR_CHILDREN];

		if (*child) {
			if (random() % 2)
				kill(*child, SIGKILL);
			waitpid(*child, NULL, 0);
		}
		*child = fork();
		if (!*child) {
			use_at_random(nr_started);
			_exit(0);
		}
		usleep(random() % 200000);
	}
	while (wait(NULL) > 0 || errno == EINTR)
		;
	printf("%ld\n", *nr_started);
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	srandom(argument(argc, argv, 2, 1));
	if (!strcmp(mode, "hold"))
		return hold(argument(argc, argv, 2, 1));
	if (!strcmp(mode, "scribble"))
		return scribble();
	if (!strcmp(mode, "churn"))
		return churn();
	errx(2, "usage: sessions hold COUNT | scribble | churn SEED");
}
