// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/notifier.h>
#include <linux/ring_buffer.h>
#include <linux/sizes.h>
#include <linux/trace_events.h>

#include "module/base/compat.h"
#include "module/tracefs/stream.h"

static void sp_copy_fragment(struct sp_fragment *fragment, void *kernel, void *user)
{
	const u64 *frames = fragment->sample->frames + fragment->first;

	sp_copy_frames(kernel, frames, fragment->nr_kernel);
	sp_copy_frames(user, frames + fragment->nr_kernel, fragment->nr_user);
	fragment->written = true;
}

#define CREATE_TRACE_POINTS
#include "module/tracefs/trace.h"

#define NAME	"stackprof"

/* An event holds 4,072 bytes. */
#define FRAMES_PER_EVENT	496

static struct trace_array *instance;
static const struct stackprof_event *running_event;

static __always_inline void next_fragment(struct sp_fragment *fragment)
{
	const struct sp_sample *sample = fragment->sample;
	u32 first = fragment->first + fragment->nr_kernel + fragment->nr_user;
	u32 count = min_t(u32, sample->nr_kernel + sample->nr_user - first, FRAMES_PER_EVENT);

	fragment->first = first;
	fragment->nr_kernel = first < sample->nr_kernel ? min(sample->nr_kernel - first, count) : 0;
	fragment->nr_user = count - fragment->nr_kernel;
}

static noinline bool write_rest(struct sp_fragment *fragment)
{
	const struct sp_sample *sample = fragment->sample;

	while (fragment->written &&
	       sample->nr_kernel + sample->nr_user > fragment->first + FRAMES_PER_EVENT) {
		next_fragment(fragment);
		fragment->written = false;
		trace_stackprof_frames(fragment);
	}
	return fragment->written;
}

bool sp_stream_sample(const struct sp_sample *sample, u32 seq, struct sp_announced *announced)
{
	struct sp_fragment fragment = { .sample = sample, .seq = seq };
	const u32 epoch = sp_epoch();

	if (unlikely(announced->run != epoch)) {
		announced->run = epoch;
		trace_stackprof_run(running_event);
	}

	next_fragment(&fragment);
	trace_stackprof_sample(&fragment, sample);
	if (unlikely(sample->nr_kernel + sample->nr_user > FRAMES_PER_EVENT))
		return write_rest(&fragment);
	return fragment.written;
}

void sp_stream_object(const struct sp_object *object)
{
	const char *path = sp_object_path(object);

	if (path)
		trace_stackprof_object(object, path);
}

void sp_stream_uses_object(const struct sp_object *object, struct sp_announced *announced)
{
	const unsigned int slot = object->id % SP_ANNOUNCED_OBJECTS;
	const u32 epoch = sp_epoch();

	if (likely(announced->objects[slot].id == object->id &&
		   announced->objects[slot].epoch == epoch))
		return;

	announced->objects[slot].id = object->id;
	announced->objects[slot].epoch = epoch;
	sp_stream_object(object);
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;
	unsigned long start, size;

	if (state != MODULE_STATE_COMING && state != MODULE_STATE_GOING)
		return NOTIFY_DONE;

	start = sp_module_text(module, false, &size);
	trace_stackprof_module(module->name, start, state == MODULE_STATE_COMING ? size : 0);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

/* Enabled events hook the scheduler to record task names, so they are on only in a run. */
int sp_stream_start(const struct stackprof_event *event)
{
	int err = trace_array_set_clr_event(instance, NAME, NULL, true);

	running_event = event;
	if (!err)
		err = register_module_notifier(&module_notifier);
	if (err)
		trace_array_set_clr_event(instance, NAME, NULL, false);
	return err;
}

void sp_stream_stop(void)
{
	unregister_module_notifier(&module_notifier);
	trace_array_set_clr_event(instance, NAME, NULL, false);
}

/*
 * A ring that overwrites loses samples where we cannot count them. An instance's
 * options are not exported, but a reservation names its ring even when it fails.
 */
static int stop_overwriting(void)
{
	struct trace_event_file *file = trace_get_event_file(NAME, NAME, "stackprof_run");
	struct trace_event_buffer reservation = {};

	if (IS_ERR(file))
		return PTR_ERR(file);

	trace_event_buffer_reserve(&reservation, file, SZ_16M);
	if (reservation.buffer)
		ring_buffer_change_overwrite(reservation.buffer, 0);
	trace_put_event_file(file);
	return 0;
}

int sp_stream_init(void)
{
	int err;

	instance = sp_trace_instance(NAME);
	if (!instance) {
		pr_err("cannot create the tracefs instance; is tracing locked down?\n");
		return -ENODEV;
	}
	err = stop_overwriting();
	if (err)
		sp_stream_exit();
	return err;
}

void sp_stream_exit(void)
{
	trace_array_put(instance);
	if (trace_array_destroy(instance))
		pr_info("instances/" NAME " is still open; it is empty, and rmdir removes it\n");
}
