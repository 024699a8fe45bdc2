// SPDX-License-Identifier: GPL-2.0
/* The instructions of a function, or of those that it is inlined into, with the share of each. */
#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/sink/annotation.h"
#include "tools/sink/disassembler.h"
#include "tools/symbols/demangle.h"

#define MAX_FUNCTION_BYTES	(1U << 20)
#define LONGEST_INSTRUCTION	16
/* Instructions around each that has samples. A function with few is shown whole. */
#define CONTEXT			6
#define FEW_INSTRUCTIONS	60
#define TEXT_COLUMNS		44

/* @source has no line if none is known. */
struct instruction {
	u64 address;
	struct tally tally;
	struct source_frame source;
	const char *text;
};

/* The sampled addresses of one host function, in order. */
struct body {
	struct address_tally *const *addresses;
	guint count;
};

static int by_address(const void *a, const void *b)
{
	const struct address_tally *left = *(struct address_tally **)a;
	const struct address_tally *right = *(struct address_tally **)b;

	return (left->address > right->address) - (left->address < right->address);
}

/* On every machine, the mnemonic of a branch starts so, and its target comes last. */
static const char *name_target(struct code *code, char *text, u64 start, GStringChunk *strings)
{
	g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
	const char *number = g_strrstr(text, "0x");
	g_autofree char *name = NULL, *named = NULL;
	struct match match = {};
	char *end = text;
	const u64 target = number ? g_ascii_strtoull(number, &end, 16) : 0;

	if (!*end && (*text == 'b' || *text == 'j' || g_str_has_prefix(text, "call")))
		match = code_find(code, target, sources);
	if (!match.name || match.start != target || target == start)
		return g_string_chunk_insert(strings, text);
	name = demangle(match.name);
	named = g_strdup_printf("%s <%s>", text, name ?: match.name);
	return g_string_chunk_insert(strings, named);
}

/* Returns how many of the sampled addresses it came across. */
static guint decode_body(struct code *code, struct disassembler *disassembler, struct body body,
			 GArray *instructions, GStringChunk *strings)
{
	g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
	const u64 start = body.addresses[0]->start;
	guint next = 0;

	for (u64 address = start; address - start < MAX_FUNCTION_BYTES;) {
		struct instruction instruction = { address };
		char text[INSTRUCTION_TEXT_MAX];
		u8 bytes[LONGEST_INSTRUCTION];
		const size_t size = code_read(code, address, bytes, sizeof(bytes));
		const struct source_frame *chain;

		g_array_set_size(sources, 0);
		if (!size || code_find(code, address, sources).start != start)
			break;
		address += disassemble(disassembler, bytes, size, address, text);
		instruction.text = name_target(code, text, start, strings);
		chain = (const void *)sources->data;
		if (sources->len)
			instruction.source = chain[innermost_own_source(chain, sources->len)];
		for (; next < body.count && body.addresses[next]->address < address; next++) {
			instruction.tally.self += body.addresses[next]->tally.self;
			instruction.tally.total += body.addresses[next]->tally.total;
		}
		g_array_append_val(instructions, instruction);
	}
	return next;
}

static bool is_near_sample(const GArray *instructions, guint index)
{
	for (guint i = index - MIN(index, CONTEXT); i <= index + CONTEXT && i < instructions->len;
	     i++)
		if (g_array_index(instructions, struct instruction, i).tally.total)
			return true;
	return false;
}

static void print_decoded(const struct annotation *annotation, const GArray *instructions)
{
	const bool whole = annotation->options->all || instructions->len <= FEW_INSTRUCTIONS;
	const struct instruction *last = NULL;
	FILE *out = annotation->out;
	bool skipping = false;

	for (guint i = 0; i < instructions->len; i++) {
		const struct instruction *at = &g_array_index(instructions, struct instruction, i);
		const bool shown = whole || is_near_sample(instructions, i);
		g_autofree char *text = NULL, *file = NULL;

		if (!shown && !skipping)
			fprintf(out, "%24s\n", "...");
		skipping = !shown;
		if (skipping)
			continue;
		text = text_printable(at->text);
		print_tally(annotation, &at->tally);
		fprintf(out, "%8llx  %s", at->address, text);
		if (at->source.line && (at->tally.total || !last || last != at - 1 ||
					last->source.line != at->source.line)) {
			file = g_path_get_basename(at->source.file);
			fprintf(out, "%*s", MAX(TEXT_COLUMNS - (int)strlen(text), 2), "");
			text_put(out, file, "");
			fprintf(out, ":%u", at->source.line);
		}
		fputc('\n', out);
		last = at;
	}
}

static void print_body(const struct annotation *annotation, struct body body)
{
	g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(struct instruction));
	g_autoptr(GStringChunk) strings = g_string_chunk_new(BUFSIZ);
	g_autofree char *host = function_text(body.addresses[0]->host);
	struct code *code = annotation->code;
	struct disassembler *disassembler = NULL;
	g_autoptr(GError) error = NULL;
	FILE *out = annotation->out;

	if (code)
		disassembler = disassembler_new(code_file(code), &error);
	if (disassembler &&
	    decode_body(code, disassembler, body, instructions, strings) != body.count)
		fail(&error, "%s does not have the function where it was when it ran",
		     code_file(code)->name);
	disassembler_free(disassembler);

	fprintf(out, "\nInstructions of %s", host);
	if (body.addresses[0]->host != annotation->function->name)
		fputs(", into which it is inlined", out);
	fputs(code && !error ? ", from " : "\nWarning: They cannot be shown: ", out);
	text_put(out,
		 code && !error ? code_file(code)->name : (error ?: annotation->no_code)->message,
		 "");
	fprintf(out, "\n\n%8s %8s %8s\n", "self", "total", "address");
	if (code && !error) {
		print_decoded(annotation, instructions);
		return;
	}
	for (guint i = 0; i < body.count; i++) {
		const struct address_tally *at = body.addresses[i];

		print_tally(annotation, &at->tally);
		fprintf(out, "%8llx  %s+0x%llx\n", at->address, host, at->address - at->start);
	}
}

void print_instructions(const struct annotation *annotation)
{
	struct address_tally *const *all = (void *)annotation->addresses->pdata;

	g_ptr_array_sort(annotation->addresses, by_address);
	for (guint first = 0, end = 0; first < annotation->addresses->len; first = end) {
		while (end < annotation->addresses->len && all[end]->start == all[first]->start)
			end++;
		print_body(annotation, (struct body){ all + first, end - first });
	}
}
