/* AMD's GPUs, through comgr. */

#include "backend/amd/comgr.h"
#include "backend/amd/compile.h"
#include "base/record.h"
#include "cli/tool.h"

static const struct architecture architectures[] = {
    {"amd:gfx803", .cards = "Radeon RX 460 to 590, R9 Fury"},
    {"amd:gfx900", .cards = "Radeon RX Vega 56 and 64, Instinct MI25"},
    {"amd:gfx902", .cards = "Ryzen 2000G and 3000G"},
    {"amd:gfx906", .cards = "Radeon VII, Instinct MI50 and MI60"},
    {"amd:gfx908", .cards = "Instinct MI100"},
    {"amd:gfx90a", .cards = "Instinct MI210 and MI250"},
    {"amd:gfx90c", .cards = "Ryzen 4000 and 5000 with Vega graphics"},
    {"amd:gfx942", .cards = "Instinct MI300 and MI325"},
    {"amd:gfx950", .cards = "Instinct MI350 and MI355"},
    {"amd:gfx1010", .cards = "Radeon RX 5600 and 5700"},
    {"amd:gfx1011", .cards = "Radeon Pro V520 and 5600M"},
    {"amd:gfx1012", .cards = "Radeon RX 5300 and 5500"},
    {"amd:gfx1030", .cards = "Radeon RX 6800 to 6950, Pro W6800"},
    {"amd:gfx1031", .cards = "Radeon RX 6700 and 6750"},
    {"amd:gfx1032", .cards = "Radeon RX 6600 and 6650"},
    {"amd:gfx1033", .cards = "Steam Deck"},
    {"amd:gfx1034", .cards = "Radeon RX 6400 and 6500"},
    {"amd:gfx1035", .cards = "Radeon 660M and 680M"},
    {"amd:gfx1036", .cards = "Ryzen 7000 and 9000 for desktops"},
    {"amd:gfx1100", .cards = "Radeon RX 7900, Pro W7800 and W7900"},
    {"amd:gfx1101", .cards = "Radeon RX 7700 and 7800"},
    {"amd:gfx1102", .cards = "Radeon RX 7600"},
    {"amd:gfx1103", .cards = "Radeon 740M to 780M"},
    {"amd:gfx1150", .cards = "Radeon 880M and 890M"},
    {"amd:gfx1151", .cards = "Radeon 8050S and 8060S"},
    {"amd:gfx1152", .cards = "Radeon 840M and 860M"},
    {"amd:gfx1200", .cards = "Radeon RX 9060"},
    {"amd:gfx1201", .cards = "Radeon RX 9070"},
    {0},
};

/* As the ROCm driver lists them for a real device. */
static const char extensions[] =
    "cl_khr_fp64 cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
    "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics "
    "cl_khr_int64_extended_atomics cl_khr_3d_image_writes cl_khr_byte_addressable_store "
    "cl_khr_fp16 "
    "cl_khr_gl_sharing cl_amd_device_attribute_query cl_amd_media_ops cl_amd_media_ops2 "
    "cl_khr_image2d_from_buffer cl_khr_subgroups cl_khr_depth_images cl_amd_copy_buffer_p2p "
    "cl_amd_assembly_program";

static bool describe(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why)
{
    const unsigned number = comgr_load(why);
    (void)driver;
    if (!number)
        return false;
    const char *version = tool_printf("comgr %u.%u", number / 100, number % 100);
    if (!comgr_knows(architecture->name + strlen("amd:")))
        return fail(why, FAULT_TOO_NEW, "it needs a later compiler than %s", version);
    record_add_text(record, "device-version", "OpenCL 2.0");
    record_add_text(record, "extensions", extensions);
    record_add_number(record, "images", 1);
    return family_use_compiler("AMD comgr", version, NAME_LIST(COMGR_NAMES), record, why);
}

const struct family family_amd = {
    .vendor = "amd",
    .architectures = architectures,
    .needs = "install AMD's comgr (Debian: libamd-comgr2; ROCm: comgr, with its lib folder in "
             "LD_LIBRARY_PATH)",
    .describe = describe,
    .compiler = amd_compile,
};
