// SPDX-License-Identifier: GPL-2.0
/*
 * The instructions of a file. A decoding library takes ten times as long for one as all that
 * we then do with it, and a few thousand patterns make up most code. So those are remembered.
 */
#include "tools/cfi/cursor.h"
#include "tools/cfi/insn.h"

#define WINDOW_BYTES	16384U
#define NR_WINDOWS	64
/* The longest instruction, and a word that is loaded from its last byte. */
#define LOOKAHEAD	24
#define MAX_HEAD	7
#define PATTERN_BITS	14
#define HINT_SHIFT	17
#define NR_PATTERNS	(1U << PATTERN_BITS)

/* @size bytes of the file from @start, and then zeros. */
struct window {
	u32 start;
	u32 size;
	u8 bytes[WINDOW_BYTES + LOOKAHEAD];
};

struct known_pattern {
	u64 key;
	struct cfi_pattern pattern;
};

/**
 * struct cfi_decoder - for one file
 * @file: the file
 * @arch: its architecture
 * @state: the port's own, once it has been needed
 * @windows: by offset
 * @heads: by first byte, a mask of the lengths of the heads that have been seen
 * @likely_heads: by a hash of the first bytes, the length that was right last time
 * @nr_patterns: entries of @patterns that have been used
 * @places: by the hash of a key, its place in @patterns
 * @patterns: filled in order, so that a small file touches few pages
 */
struct cfi_decoder {
	const struct elf_file *file;
	const struct cfi_arch *arch;
	void *state;
	struct window *windows[NR_WINDOWS];
	u8 heads[UINT8_MAX + 1];
	u8 likely_heads[1U << (32 - HINT_SHIFT)];
	u32 nr_patterns;
	u16 places[NR_PATTERNS];
	struct known_pattern patterns[NR_PATTERNS + 1];
};

void cfi_add_effect(struct cfi_insn *insn, enum cfi_operation operation, u8 reg, u8 base, u8 extra,
		    s64 offset)
{
	const unsigned int count = operation == CFI_LOAD ? extra : operation < CFI_LOAD;
	u32 written = 0;
	unsigned int i;

	for (i = 0; i < count; i++)
		written |= cfi_reg_bit(reg + i);
	insn->writes |= written;
	if (offset == (s32)offset && insn->nr_effects < CFI_MAX_EFFECTS)
		insn->effects[insn->nr_effects++] = (struct cfi_effect){
			operation, reg, base, extra, (s32)offset
		};
	else
		insn->clobbers |= written;
}

struct cfi_decoder *cfi_decoder_new(const struct elf_file *file, const struct cfi_arch *arch)
{
	struct cfi_decoder *decoder;

	if (!arch->decoder)
		return NULL;
	decoder = g_malloc(sizeof(*decoder));
	memset(decoder, 0, offsetof(struct cfi_decoder, patterns[1]));
	decoder->file = file;
	decoder->arch = arch;
	return decoder;
}

void cfi_decoder_free(struct cfi_decoder *decoder)
{
	size_t i;

	if (!decoder)
		return;
	if (decoder->state)
		decoder->arch->decoder->close(decoder->state);
	for (i = 0; i < NR_WINDOWS; i++)
		g_free(decoder->windows[i]);
	g_free(decoder);
}

static void fill_window(const struct elf_file *file, struct window *window, u32 start)
{
	window->start = start;
	window->size = start < file->size ? MIN(file->size - start, sizeof(window->bytes)) : 0;
	if (!elf_file_copy(file, start, window->bytes, window->size))
		window->size = 0;
	memset(window->bytes + window->size, 0, sizeof(window->bytes) - window->size);
}

/* LOOKAHEAD bytes can be read there, of which @room are the file's. */
static inline const u8 *code_at(struct cfi_decoder *decoder, u32 offset, u32 *room)
{
	struct window **window = &decoder->windows[offset / WINDOW_BYTES % NR_WINDOWS];
	const u32 into = offset % WINDOW_BYTES;

	if (unlikely(!*window || (*window)->start != offset - into)) {
		*window = *window ?: g_new(struct window, 1);
		fill_window(decoder->file, *window, offset - into);
	}
	*room = (*window)->size - MIN((*window)->size, into);
	return (*window)->bytes + into;
}

static u64 load_word(const u8 *code)
{
	u64 word;

	memcpy(&word, code, sizeof(word));
	return GUINT64_FROM_LE(word);
}

/* The bit above the bytes tells their number. */
static u64 key_of(u64 word, unsigned int head)
{
	const u64 top = BIT_ULL(head * 8);

	return (word & (top - 1)) | top;
}

static u16 *place_of(struct cfi_decoder *decoder, u64 key)
{
	return &decoder->places[key * 0x9e3779b97f4a7c15 >> (64 - PATTERN_BITS)];
}

static const struct cfi_pattern *look_up(struct cfi_decoder *decoder, u64 word, unsigned int head)
{
	const u64 key = key_of(word, head);
	const struct known_pattern *known = &decoder->patterns[*place_of(decoder, key)];

	return known->key == key ? &known->pattern : NULL;
}

static const struct cfi_pattern *recall(struct cfi_decoder *decoder, const u8 *code)
{
	const u64 word = load_word(code);
	/* Two bytes and the mode in a third tell most forms of x86's instructions apart. */
	u8 *likely_head = &decoder->likely_heads[((u32)word & 0xc7ffff) * 0x9e3779b1 >> HINT_SHIFT];
	const struct cfi_pattern *pattern = look_up(decoder, word, *likely_head);
	unsigned int heads;

	for (heads = decoder->heads[*code]; unlikely(!pattern) && heads; heads &= heads - 1) {
		*likely_head = __builtin_ctz(heads);
		pattern = look_up(decoder, word, *likely_head);
	}
	return pattern;
}

static bool learn(struct cfi_decoder *decoder, const u8 *code, struct cfi_pattern *pattern)
{
	u16 *place;
	u64 key;

	*pattern = (struct cfi_pattern){ .insn.through = SP_NO_REG };
	if (!decoder->state)
		decoder->state = decoder->arch->decoder->open();
	if (!decoder->arch->decoder->decode(decoder->state, code, pattern))
		return false;
	pattern->insn.writes |= pattern->insn.clobbers;
	if (pattern->head > MAX_HEAD)
		return true;

	key = key_of(load_word(code), pattern->head);
	place = place_of(decoder, key);
	if (!*place)
		*place = ++decoder->nr_patterns;
	decoder->patterns[*place] = (struct known_pattern){ key, *pattern };
	decoder->heads[*code] |= BIT(pattern->head);
	return true;
}

static void apply_field(const struct cfi_pattern *pattern, const u8 *code, struct cfi_insn *insn)
{
	const s64 field = sign_extend(load_word(code + pattern->field_at), pattern->field_size * 8);
	const u32 value = (u32)field * pattern->field_scale;
	s32 *number = pattern->field_use == CFI_MAX_EFFECTS ? &insn->distance :
		      &insn->effects[pattern->field_use].offset;

	*number = (s32)(*number + value);
}

static inline bool decode(struct cfi_decoder *decoder, u32 offset, struct cfi_insn *insn)
{
	const struct cfi_pattern *pattern;
	struct cfi_pattern new;
	u32 room;
	const u8 *code = code_at(decoder, offset, &room);

	if (offset & (decoder->arch->abi->code_align - 1))
		return false;
	pattern = recall(decoder, code);
	if (unlikely(!pattern)) {
		if (!learn(decoder, code, &new))
			return false;
		pattern = &new;
	}

	*insn = pattern->insn;
	if (pattern->field_size)
		apply_field(pattern, code, insn);
	return insn->size <= room && insn->size <= UINT32_MAX - offset;
}

/* Compilers for i386 count on it that such a call leaves all other registers alone. */
static void check_for_pc_thunk(struct cfi_decoder *decoder, u32 callee, struct cfi_insn *call)
{
	struct cfi_insn load, leave;

	if (!decode(decoder, callee, &load) || load.nr_effects != 1 ||
	    load.effects[0].operation != CFI_LOAD ||
	    load.effects[0].base != decoder->arch->abi->sp ||
	    !decode(decoder, callee + load.size, &leave) || leave.flow != CFI_FLOW_RETURN)
		return;
	call->fetches_pc = true;
	call->clobbers = load.writes;
	call->writes = load.writes;
}

bool cfi_decode(struct cfi_decoder *decoder, u32 offset, struct cfi_insn *insn)
{
	if (!decode(decoder, offset, insn))
		return false;
	if (decoder->arch->id == STACKPROF_ABI_I386 && insn->flow == CFI_FLOW_CALL &&
	    cfi_is_direct(insn))
		check_for_pc_thunk(decoder, cfi_target(insn, offset), insn);
	return true;
}

u32 cfi_skim(struct cfi_decoder *decoder, u32 offset, u32 end)
{
	u32 room, size;

	while (offset < end &&
	       (size = decoder->arch->decoder->skim(code_at(decoder, offset, &room))))
		offset += MIN(size, end - offset);
	return offset;
}

u32 cfi_skip_padding(struct cfi_decoder *decoder, u32 offset, u32 end)
{
	const unsigned int unit = decoder->arch->abi->code_align;
	struct cfi_insn insn;
	u32 room;

	for (; offset < end; offset += MIN(insn.size, end - offset)) {
		if (offset % unit)
			insn.size = unit - offset % unit;
		else if (!(load_word(code_at(decoder, offset, &room)) << (64 - 8 * unit)))
			insn.size = unit;
		else if (!cfi_decode(decoder, offset, &insn) ||
			 (insn.flow != CFI_FLOW_NOP && insn.flow != CFI_FLOW_TRAP))
			break;
	}
	return offset;
}
