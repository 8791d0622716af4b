#include <google/protobuf/compiler/command_line_interface.h>
#include <google/protobuf/compiler/cpp/generator.h>

int main(int argc, char** argv) {
  google::protobuf::compiler::CommandLineInterface command;
  google::protobuf::compiler::cpp::CppGenerator generator;
  command.RegisterGenerator("--cpp_out", &generator, "Generate C++.");
  return command.Run(argc, argv);
}
