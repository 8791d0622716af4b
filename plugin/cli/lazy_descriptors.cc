// Each generated protobuf file parses and registers its descriptor before main, which takes a third of a
// small run. Protobuf also registers one at its first use, so the linker sends those early calls here
// instead.
extern "C" void SkipDescriptors(void* runner, const void* table) asm(ONNXFOLD_WRAPPER);
extern "C" void SkipDescriptors(void* /*runner*/, const void* /*table*/) {}
