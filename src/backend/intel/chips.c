#include "backend/intel/chips.h"

#include "cli/tool.h"
#include "vendor/intel.h"

const struct architecture intel_architectures[] = {
    {"intel:bdw", .cards = "HD and Iris of 5th generation Core (Broadwell)"},
    {"intel:skl", .cards = "HD 510 to 530, Iris 540 to 580 (Skylake)", "hd510 hd515 hd520 hd530"},
    {"intel:kbl", .cards = "HD and UHD 610 to 630, Iris Plus 640 and 650 (Kaby Lake)",
     "hd610 hd615 hd620 hd630"},
    {"intel:cfl", .cards = "UHD 610 to 630 (Coffee, Whiskey and Comet Lake)", "uhd610 uhd630"},
    {"intel:apl", .cards = "HD 500 and 505 (Apollo Lake)", "hd500 hd505"},
    {"intel:glk", .cards = "UHD 600 and 605 (Gemini Lake)", "uhd600 uhd605"},
    {"intel:icllp", .cards = "UHD and Iris Plus of 10th generation Core (Ice Lake)"},
    {"intel:ehl", .cards = "UHD of Elkhart Lake and Jasper Lake"},
    {"intel:tgllp", .cards = "Iris Xe and UHD of 11th generation Core (Tiger Lake)"},
    {"intel:rkl", .cards = "UHD 730 and 750 (Rocket Lake)", "uhd750"},
    {"intel:adl-s", .cards = "UHD 710 to 770 (Alder and Raptor Lake for desktops)",
     "uhd710 uhd770"},
    {"intel:adl-p", .cards = "Iris Xe and UHD (Alder and Raptor Lake for laptops)"},
    {"intel:adl-n", .cards = "UHD of the N100 and its relatives", "n100"},
    {"intel:dg1", .cards = "Iris Xe MAX", "irisxemax"},
    {"intel:acm-g10", .cards = "Arc A580 to A770, Flex 170",
     "a580 a750 a770 a550m a730m a770m flex170"},
    {"intel:acm-g11", .cards = "Arc A310 to A380, Flex 140",
     "a310 a380 a350m a370m a40 a50 flex140"},
    {"intel:acm-g12", .cards = "Arc A530M and A570M, Pro A60", "a530m a570m a60"},
    {"intel:pvc", .cards = "Data Center GPU Max", "max1100 max1550"},
    {"intel:mtl-u", .cards = "Core Ultra 100U and 200U, Core Ultra 200S"},
    {"intel:mtl-h", .cards = "Arc of Core Ultra 100H"},
    {"intel:arl-h", .cards = "Arc 130T and 140T", "130t 140t"},
    {"intel:lnl-m", .cards = "Arc 130V and 140V", "130v 140v"},
    {"intel:bmg-g21", .cards = "Arc B570 and B580, Pro B50 and B60", "b570 b580 b50 b60"},
    {"intel:bmg-g31", .cards = "Arc Pro B65 and B70", "b65 b70"},
    {"intel:ptl-h", .cards = "Arc B370 and B390 (Panther Lake H)", "b370 b390"},
    {"intel:ptl-u", .cards = "Panther Lake U"},
    {"intel:wcl", .cards = "Wildcat Lake"},
    {"intel:nvl-s", .cards = "Nova Lake S and HX"},
    {"intel:nvl-u", .cards = "Nova Lake U and H"},
    {"intel:nvl-p", .cards = "Nova Lake P"},
    {"intel:cri", .cards = "Crescent Island"},
    {0},
};

enum trait {
    IMAGES = 1 << 0,
    DOUBLES = 1 << 1,
    VERSION_2 = 1 << 2, /* most of what OpenCL 2.1 requires */
    SUBGROUPS = 1 << 3, /* they make progress independently, which cl_khr_subgroups requires */
    PIPES = 1 << 4,
    MOTION = 1 << 5,
    LOCAL_BLOCKS = 1 << 6,
    MATRICES = 1 << 7,

    GEN8 = IMAGES | DOUBLES | VERSION_2 | SUBGROUPS | PIPES,
    GEN11 = IMAGES | VERSION_2 | SUBGROUPS | PIPES | MOTION | LOCAL_BLOCKS,
    XE = IMAGES | VERSION_2 | LOCAL_BLOCKS,
    XE_HPC = DOUBLES | VERSION_2 | SUBGROUPS | LOCAL_BLOCKS | MATRICES,
};

static const struct intel_design designs[] = {
    {NAME_LIST("intel:bdw"), 0x80000, 256, 64, 64, 8, 7, 6, GEN8},
    {NAME_LIST("intel:skl", "intel:kbl", "intel:cfl"), 0x90000, 256, 64, 64, 8, 7, 9,
     GEN8 | MOTION},
    {NAME_LIST("intel:apl", "intel:glk"), 0x90000, 256, 64, 64, 6, 6, 3, IMAGES | DOUBLES | MOTION},
    {NAME_LIST("intel:icllp"), 0xb0000, 256, 64, 64, 8, 7, 8, GEN11},
    {NAME_LIST("intel:ehl"), 0xb0000, 256, 64, 64, 8, 7, 4, IMAGES | LOCAL_BLOCKS},
    {NAME_LIST("intel:tgllp", "intel:rkl", "intel:adl-*", "intel:dg1"), 0x1000000, 512, 64, 64, 16,
     7, 6, XE},
    {NAME_LIST("intel:acm-*"), 0x1000002, 1024, 64, 128, 16, 8, 32, XE | MATRICES},
    {NAME_LIST("intel:mtl-*", "intel:arl-*"), 0x1000002, 1024, 64, 128, 16, 8, 8, XE | DOUBLES},
    {NAME_LIST("intel:pvc"), 0x1000004, 1024, 128, 128, 8, 8, 64, XE_HPC},
    {NAME_LIST("intel:lnl-*"), 0x2000000, 1024, 128, 128, 8, 8, 8, XE},
    {NAME_LIST("intel:bmg-*"), 0x2000000, 1024, 128, 128, 8, 8, 32, XE},
    {NAME_LIST("intel:ptl-*", "intel:wcl", "intel:nvl-s", "intel:nvl-u"), 0x3000000, 1024, 128, 128,
     8, 10, 12, XE},
    {NAME_LIST("intel:nvl-p"), .local_kib = 192},
    {NAME_LIST("intel:cri"), .local_kib = 384},
    {0},
};

const struct intel_design *intel_design_of(const char *architecture)
{
    const struct span name = span_of(intel_gpu_usual_name(architecture));
    const struct intel_design *design = designs;
    while (design->architectures && !span_matches(name, design->architectures))
        design++;
    return design;
}

/* Words for the designs that have all those traits. */
struct names {
    unsigned traits;
    const char *words;
};

static const char *names_for(const struct intel_design *design, const struct names *names)
{
    const char *all = names->words;
    while ((++names)->words)
        if ((design->traits & names->traits) == names->traits)
            all = tool_printf("%s %s", all, names->words);
    return all;
}

const char *intel_old_extensions(const struct intel_design *design)
{
    static const struct names extensions[] = {
        {0, "cl_khr_byte_addressable_store cl_khr_create_command_queue cl_khr_device_uuid "
            "cl_khr_fp16 cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
            "cl_khr_icd cl_khr_il_program cl_khr_local_int32_base_atomics "
            "cl_khr_local_int32_extended_atomics cl_khr_priority_hints cl_khr_spir "
            "cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce "
            "cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_arithmetic "
            "cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_shuffle "
            "cl_khr_subgroup_shuffle_relative cl_khr_suggested_local_work_size "
            "cl_khr_throttle_hints cl_intel_accelerator cl_intel_command_queue_families "
            "cl_intel_device_attribute_query cl_intel_driver_diagnostics "
            "cl_intel_mem_force_host_memory cl_intel_required_subgroup_size "
            "cl_intel_split_work_group_barrier cl_intel_subgroups cl_intel_subgroups_char "
            "cl_intel_subgroups_long cl_intel_subgroups_short"},
        {IMAGES, "cl_khr_3d_image_writes cl_khr_depth_images cl_khr_image2d_from_buffer "
                 "cl_intel_media_block_io cl_intel_packed_yuv cl_intel_planar_yuv"},
        {DOUBLES, "cl_khr_fp64"},
        {VERSION_2, "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics "
                    "cl_khr_spirv_no_integer_wrap_decoration cl_intel_spirv_subgroups "
                    "cl_intel_unified_shared_memory"},
        {VERSION_2 | IMAGES,
         "cl_khr_mipmap_image cl_khr_mipmap_image_writes cl_intel_spirv_media_block_io"},
        {SUBGROUPS, "cl_khr_subgroups"},
        {MOTION, "cl_intel_advanced_motion_estimation cl_intel_device_side_avc_motion_estimation "
                 "cl_intel_motion_estimation"},
        {MOTION | VERSION_2, "cl_intel_spirv_device_side_avc_motion_estimation"},
        {LOCAL_BLOCKS, "cl_intel_subgroup_local_block_io"},
        {MATRICES, "cl_intel_bfloat16_conversions cl_intel_create_buffer_with_properties "
                   "cl_intel_dot_accumulate cl_intel_subgroup_matrix_multiply_accumulate "
                   "cl_intel_subgroup_split_matrix_multiply_accumulate"},
        {XE_HPC, "cl_khr_subgroup_named_barrier cl_intel_subgroup_extended_block_read"},
        {0},
    };
    return names_for(design, extensions);
}

const char *intel_old_features(const struct intel_design *design)
{
    static const struct names features[] = {
        {0, "__opencl_c_int64"},
        {IMAGES, "__opencl_c_3d_image_writes __opencl_c_images __opencl_c_read_write_images"},
        {DOUBLES, "__opencl_c_fp64"},
        {VERSION_2, "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst "
                    "__opencl_c_atomic_scope_all_devices __opencl_c_atomic_scope_device "
                    "__opencl_c_generic_address_space __opencl_c_program_scope_global_variables "
                    "__opencl_c_subgroups __opencl_c_work_group_collective_functions"},
        {PIPES, "__opencl_c_pipes"},
        {0},
    };
    return names_for(design, features);
}
