// SPDX-License-Identifier: GPL-2.0
/* Has the symbols by which a runtime is known, and a little of what they lead to. */
#ifdef CPYTHON
const unsigned long Py_Version = 0x030e00f0;
unsigned long _PyRuntime[96] = { 0x7970677562656478, 0x030e00f0, 1, 8, 16, 24 };
char PyCode_Type[8], PyEval_EvalCode[1];

int _PyEval_EvalFrameDefault(int opcode)
{
	return opcode > 3 ? _PyEval_EvalFrameDefault(opcode / 2) * 3 : 1;
}
#endif

#ifdef HOTSPOT
static int version = 17;

static struct {
	const char *type, *name, *declaration;
	unsigned long is_static, offset;
	void *address;
} fields[] = {
	{ "Abstract_VM_Version", "_vm_major_version", "int", 1, 0, &version },
	{ "CodeCache", "_heaps", "", 1, 0, &version },
	{ "CodeBlob", "_size" },
	{}
};

static const char *types[10] = { "nmethod" }, *constants[4] = { "InvocationEntryBci" };
void *gHotSpotVMStructs = fields, *gHotSpotVMTypes = types, *gHotSpotVMIntConstants = constants;
static const char names_end[128] __attribute__((__used__)) = "";

static __attribute__((__constructor__)) void store_offsets(void)
{
	fields[2].offset = 12;
}
#endif

#ifdef V8
int _ZN2v88internal7Version6major_E = 12, _ZN2v88internal7Version6minor_E = 4;
int v8dbg_off_fp_function = -16, v8dbg_TaggedSizeLog2 = 3, v8dbg_FirstJSFunctionType = 2066;
#endif
