#include "proto/read/attribute_types.h"

#include <array>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "proto/errors.h"
#include "proto/library/attribute_schema.h"
#include "proto/read/attribute_reader.h"

namespace onnxfold {
namespace {

// From opset 7 on, each of these names has one type in all of ONNX's own ops.
constexpr auto kNamesByType = std::to_array<std::pair<AttributeType, std::string_view>>({
    {AttributeType::kInt,
     "align_corners allowzero antialias axis batch_axis batch_dims bits block_size blocksize ceil_mode "
     "center_point_box chunk_size count_include_pad detect_negative detect_positive dilation dtype end "
     "exclude_outside exclusive fmod group group_size hidden_size ignore_index input_forget interleaved "
     "inverse is_case_sensitive is_causal k keepdims kv_num_heads largest layout left_window_size "
     "linear_before_reset max_gram_length max_skip_count maxsplit min_gram_length new_axis "
     "noop_with_empty_axes num_groups num_heads num_outputs num_scan_inputs offset_group onesided "
     "output_datatype output_dtype output_height output_type output_width p periodic precision "
     "q_num_heads qk_matmul_output_mode radix reverse right_window_size rotary_embedding_dim sample_size "
     "sampling_ratio saturate select_last_index size softmax_precision sorted spatial start stash_type "
     "storage_order time_axis to training_mode transA transB upper v_num_heads value_int "},
    {AttributeType::kInts,
     "axes dilations directions ends kernel_shape ngram_counts ngram_indexes output_padding output_shape "
     "pads perm pool_int64s pooled_shape scan_input_axes scan_input_directions scan_output_axes "
     "scan_output_directions shape split starts strides value_ints "},
    {AttributeType::kFloat,
     "alpha beta bias clip cubic_coeff_a epsilon extrapolation_value gamma high lambd low max mean min "
     "momentum ratio scale softcap spatial_scale value_float "},
    {AttributeType::kFloats, "activation_alpha activation_beta scales value_floats weights "},
    {AttributeType::kString,
     "activation approximate auto_pad case_change_action coordinate_transformation_mode delimiter "
     "direction equation format keep_aspect_ratio_policy locale mode nearest_mode padding_mode pattern "
     "pixel_format reduction round_mode update_rule value_string "},
    {AttributeType::kStrings, "activations pool_strings stopwords value_strings "},
    {AttributeType::kGraph, "body else_branch then_branch "},
});

using UsualTypes = absl::flat_hash_map<std::string_view, AttributeType>;

UsualTypes IndexUsualTypes() {
  UsualTypes types;
  for (auto [type, names] : kNamesByType) {
    for (size_t end = 0; !names.empty(); names.remove_prefix(end + 1)) {
      end = names.find(' ');
      types[names.substr(0, end)] = type;
    }
  }
  return types;
}

}  // namespace

absl::Status CheckAttributeTypes(const Node& node) {
  static const UsualTypes usual_types = IndexUsualTypes();
  if (!node.op->domain.empty()) return absl::OkStatus();
  for (const Attribute& attribute : node.attributes) {
    const auto usual = usual_types.find(attribute.name);
    if (usual == usual_types.end() || usual->second == attribute.type || !attribute.reference.empty())
      continue;
    const AttributeType needed = SchemaAttributeType(*node.op, attribute.name);
    if (needed != AttributeType::kUndefined && needed != attribute.type) {
      return BadModel(NodeLabel(node), ": attribute '", attribute.name, "' has the type ",
                      AttributeTypeName(attribute.type), ", but must have the type ",
                      AttributeTypeName(needed));
    }
  }
  return absl::OkStatus();
}

}  // namespace onnxfold
