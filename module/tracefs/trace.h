/* SPDX-License-Identifier: GPL-2.0 */
/* Every field has the same width on all architectures. No event holds stack bytes. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM stackprof

/*
 * The kernel's own text form names frames and escapes text. The format files must
 * stay within what libtraceevent parses; __print_array is undefined for those.
 * sparse cannot hold a string as long as theirs.
 */
#undef show_frames
#undef show_text
#undef STACKS_FORMAT
#undef STACKS_ARGS
#if defined(__print_array) || defined(__CHECKER__)
#define show_frames(field, kernel) \
	sp_print_frames(p, __get_dynamic_array(field), __get_dynamic_array_len(field), kernel)
#define show_text(text) sp_print_escaped(p, text)
#define STACKS_FORMAT "kernel=%s %s user=%s %s"
#define STACKS_ARGS \
	show_frames(kernel, true), show_end(__entry->kernel_end), \
	show_frames(user, false), show_end(__entry->user_end)
#else
#define show_frames(field, kernel) \
	__print_array(__get_dynamic_array(field), __get_dynamic_array_len(field) / 8, 8)
#define show_text(text) text
#define STACKS_FORMAT LEAVES_FORMAT
#define STACKS_ARGS LEAVES_ARGS
#endif

#if !defined(_STACKPROF_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _STACKPROF_TRACE_H

#include <linux/kdev_t.h>
#include <linux/tracepoint.h>

#include "module/tracefs/stream.h"

TRACE_DEFINE_ENUM(STACKPROF_END_ROOT);
TRACE_DEFINE_ENUM(STACKPROF_END_ABSENT);
TRACE_DEFINE_ENUM(STACKPROF_END_NOUSER);
TRACE_DEFINE_ENUM(STACKPROF_END_DEPTH);
TRACE_DEFINE_ENUM(STACKPROF_END_NO_TABLE);
TRACE_DEFINE_ENUM(STACKPROF_END_NO_RULE);
TRACE_DEFINE_ENUM(STACKPROF_END_NO_MAPPING);
TRACE_DEFINE_ENUM(STACKPROF_END_UNREADABLE);
TRACE_DEFINE_ENUM(STACKPROF_END_BAD_FRAME);
TRACE_DEFINE_ENUM(STACKPROF_END_SPILL_LIMIT);

#define show_end(end) __print_symbolic(end, \
	{ STACKPROF_END_ROOT, "root" }, \
	{ STACKPROF_END_ABSENT, "absent" }, \
	{ STACKPROF_END_NOUSER, "nouser" }, \
	{ STACKPROF_END_DEPTH, "cut:depth" }, \
	{ STACKPROF_END_NO_TABLE, "cut:no-table" }, \
	{ STACKPROF_END_NO_RULE, "cut:no-rule" }, \
	{ STACKPROF_END_NO_MAPPING, "cut:no-mapping" }, \
	{ STACKPROF_END_UNREADABLE, "cut:unreadable" }, \
	{ STACKPROF_END_BAD_FRAME, "cut:bad-frame" }, \
	{ STACKPROF_END_SPILL_LIMIT, "cut:spill-limit" })

/*
 * libtraceevent has no loops, XOR or signed shifts, so a format file spells out
 * uapi/frame.h for a fixed number of frames. The kernel allows 63 arguments.
 */
#define has_frame(field, n)	(__get_dynamic_array_len(field) > ((n) * 8))
/* It takes the index of a dynamic array to be in bytes, whatever the type. */
#define frame_at(field, n)	(((u64 *)__get_dynamic_array(field))[((n) * 8)])
/* The casts keep it from regrouping operators across parentheses. */
#define frame_flag(frame, bit)	((((frame) >> (bit)) & 1) != (u64)(((frame) >> 57) & 1))
#define frame_address(frame)	(((frame) & 0x1ffffffffffffff) - (u64)((frame) & 0x200000000000000))
/* A return address is named by the byte before it. */
#define frame_code(frame)	((frame_address(frame) - 1) + (u64)frame_flag(frame, 62))
#define frame_gap(field, n)	(frame_flag(frame_at(field, n), 61) ? " ? " : " ")

#define kernel_leaf(n) \
	has_frame(kernel, n) ? frame_gap(kernel, n) : " ", \
	(void *)(has_frame(kernel, n) ? frame_code(frame_at(kernel, n)) : 0)
#define user_leaf(n) \
	has_frame(user, n) ? frame_gap(user, n) : "", \
	has_frame(user, n) ? (frame_at(user, n) & 0x3ffffffffffffff) : 0
#define four_leaves(leaf, a, b, c, d)	leaf(a), leaf(b), leaf(c), leaf(d)

#define FOUR_KERNEL_LEAVES	"%s%ps%s%ps%s%ps%s%ps"
#define FOUR_USER_LEAVES	"%s%.0llx%s%.0llx%s%.0llx%s%.0llx"
#define LEAVES_FORMAT \
	"user(%u,%s)=" FOUR_USER_LEAVES FOUR_USER_LEAVES " kernel(%u,%s)=" \
	FOUR_KERNEL_LEAVES FOUR_KERNEL_LEAVES FOUR_KERNEL_LEAVES FOUR_KERNEL_LEAVES
#define LEAVES_ARGS \
	__entry->nr_user, show_end(__entry->user_end), \
	four_leaves(user_leaf, 0, 1, 2, 3), four_leaves(user_leaf, 4, 5, 6, 7), \
	__entry->nr_kernel, show_end(__entry->kernel_end), \
	four_leaves(kernel_leaf, 0, 1, 2, 3), four_leaves(kernel_leaf, 4, 5, 6, 7), \
	four_leaves(kernel_leaf, 8, 9, 10, 11), four_leaves(kernel_leaf, 12, 13, 14, 15)

#define assign_frames(fragment) \
	sp_copy_fragment(fragment, __get_dynamic_array(kernel), __get_dynamic_array(user))

TRACE_EVENT(stackprof_run,
	TP_PROTO(const struct stackprof_event *sampled),
	TP_ARGS(sampled),
	TP_STRUCT__entry(
		__field(u64, period)
		__field(u32, version)
		__field(u32, frequency)
		__array(char, event, STACKPROF_TRACE_EVENT_LEN)
	),
	TP_fast_assign(
		__entry->period = sampled->period;
		__entry->version = STACKPROF_TRACE_VERSION;
		__entry->frequency = sampled->frequency;
		strscpy_pad(__entry->event, sampled->name, STACKPROF_TRACE_EVENT_LEN);
	),
	TP_printk("version=%u event=%s frequency=%u period=%llu",
		  __entry->version, __entry->event, __entry->frequency, __entry->period)
);

TRACE_EVENT(stackprof_sample,
	TP_PROTO(struct sp_fragment *fragment, const struct sp_sample *sample),
	TP_ARGS(fragment, sample),
	TP_STRUCT__entry(
		__field(u64, weight)
		__field(u64, ip)
		__field(u32, seq)
		__field(u32, pid)
		__field(u32, tid)
		__field(u16, nr_kernel)
		__field(u16, nr_user)
		__array(char, comm, STACKPROF_COMM_LEN)
		__field(u8, kernel_end)
		__field(u8, user_end)
		__field(u16, flags)
		__dynamic_array(u64, kernel, fragment->nr_kernel)
		__dynamic_array(u64, user, fragment->nr_user)
	),
	TP_fast_assign(
		__entry->weight = sample->weight;
		__entry->ip = sample->nr_kernel ? stackprof_frame_address(sample->frames[0]) : 0;
		__entry->seq = fragment->seq;
		__entry->pid = sample->pid;
		__entry->tid = sample->tid;
		__entry->nr_kernel = sample->nr_kernel;
		__entry->nr_user = sample->nr_user;
		memcpy(__entry->comm, sample->comm, STACKPROF_COMM_LEN);
		__entry->comm[STACKPROF_COMM_LEN - 1] = '\0';
		__entry->kernel_end = sample->kernel_end;
		__entry->user_end = sample->user_end;
		__entry->flags = sample->flags;
		assign_frames(fragment);
	),
	TP_printk("seq=%u comm=%s pid=%u tid=%u weight=%llu flags=%x ip=%pS " STACKS_FORMAT,
		  __entry->seq, show_text(__entry->comm), __entry->pid, __entry->tid,
		  __entry->weight, __entry->flags, (void *)(unsigned long)__entry->ip,
		  STACKS_ARGS)
);

/* More of the sample with this seq, from its frame number "first" on. */
TRACE_EVENT(stackprof_frames,
	TP_PROTO(struct sp_fragment *fragment),
	TP_ARGS(fragment),
	TP_STRUCT__entry(
		__field(u32, seq)
		__field(u32, first)
		__dynamic_array(u64, kernel, fragment->nr_kernel)
		__dynamic_array(u64, user, fragment->nr_user)
	),
	TP_fast_assign(
		__entry->seq = fragment->seq;
		__entry->first = fragment->first;
		assign_frames(fragment);
	),
	TP_printk("seq=%u first=%u kernel=%s user=%s", __entry->seq, __entry->first,
		  show_frames(kernel, true), show_frames(user, false))
);

TRACE_EVENT(stackprof_object,
	TP_PROTO(const struct sp_object *object, const char *path),
	TP_ARGS(object, path),
	TP_STRUCT__entry(
		__field(u64, ino)
		__field(u64, size)
		__field(s64, mtime_ns)
		__field(u32, id)
		__field(u32, dev)
		__field(u32, generation)
		__field(u16, kind)
		__field(u16, abi)
		__dynamic_array(char, path, strlen(path) + 1)
		__dynamic_array(char, build_id, strlen(object->build_id) + 1)
	),
	TP_fast_assign(
		__entry->ino = object->key.ino;
		__entry->size = object->key.size;
		__entry->mtime_ns = object->mtime_ns;
		__entry->id = object->id;
		__entry->dev = new_encode_dev(object->key.dev);
		__entry->generation = object->key.generation;
		__entry->kind = object->kind;
		__entry->abi = object->abi;
		memcpy(__get_dynamic_array(path), path, __get_dynamic_array_len(path));
		memcpy(__get_dynamic_array(build_id), object->build_id,
		       __get_dynamic_array_len(build_id));
	),
	TP_printk("id=%u dev=%x ino=%llu generation=%u size=%llu mtime_ns=%lld build_id=%s path=%s",
		  __entry->id, __entry->dev, __entry->ino, __entry->generation, __entry->size,
		  __entry->mtime_ns, __get_str(build_id), show_text(__get_str(path)))
);

/* A module was loaded, or with a size of 0, unloaded. */
TRACE_EVENT(stackprof_module,
	TP_PROTO(const char *name, unsigned long start, unsigned long size),
	TP_ARGS(name, start, size),
	TP_STRUCT__entry(
		__field(u64, start)
		__field(u64, size)
		__dynamic_array(char, name, strlen(name) + 1)
	),
	TP_fast_assign(
		__entry->start = start;
		__entry->size = size;
		memcpy(__get_dynamic_array(name), name, __get_dynamic_array_len(name));
	),
	TP_printk("name=%s start=%llx size=%llu", __get_str(name), __entry->start, __entry->size)
);

#endif /* _STACKPROF_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
