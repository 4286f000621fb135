#include "backend/amd/chips.h"

const struct architecture amd_architectures[] = {
    {"amd:gfx803", .cards = "Radeon RX 460 to 590, R9 Fury",
     "rx460 rx470 rx480 rx550 rx560 rx570 rx580 rx590 r9fury"},
    {"amd:gfx900", .cards = "Radeon RX Vega 56 and 64, Instinct MI25",
     "rxvega56 rxvega64 vega56 vega64 mi25"},
    {"amd:gfx902", .cards = "Ryzen 2000G and 3000G"},
    {"amd:gfx906", .cards = "Radeon VII, Instinct MI50 and MI60", "vii mi50 mi60"},
    {"amd:gfx908", .cards = "Instinct MI100", "mi100"},
    {"amd:gfx90a", .cards = "Instinct MI210 and MI250", "mi210 mi250 mi250x"},
    {"amd:gfx90c", .cards = "Ryzen 4000 and 5000 with Vega graphics"},
    {"amd:gfx942", .cards = "Instinct MI300 and MI325", "mi300 mi300a mi300x mi325 mi325x"},
    {"amd:gfx950", .cards = "Instinct MI350 and MI355", "mi350 mi350x mi355 mi355x"},
    {"amd:gfx1010", .cards = "Radeon RX 5600 and 5700", "rx5600 rx5700 w5700"},
    {"amd:gfx1011", .cards = "Radeon Pro V520 and 5600M", "v520"},
    {"amd:gfx1012", .cards = "Radeon RX 5300 and 5500", "rx5300 rx5500 w5500"},
    {"amd:gfx1030", .cards = "Radeon RX 6800 to 6950, Pro W6800",
     "rx6800 rx6900 rx6950 w6800 v620"},
    {"amd:gfx1031", .cards = "Radeon RX 6700 and 6750", "rx6700 rx6750 rx6800m"},
    {"amd:gfx1032", .cards = "Radeon RX 6600 and 6650", "rx6600 rx6650 rx6600m w6600"},
    {"amd:gfx1033", .cards = "Steam Deck", "steamdeck"},
    {"amd:gfx1034", .cards = "Radeon RX 6400 and 6500", "rx6400 rx6500"},
    {"amd:gfx1035", .cards = "Radeon 660M and 680M", "660m 680m"},
    {"amd:gfx1036", .cards = "Ryzen 7000 and 9000 for desktops"},
    {"amd:gfx1100", .cards = "Radeon RX 7900, Pro W7800 and W7900", "rx7900 w7800 w7900"},
    {"amd:gfx1101", .cards = "Radeon RX 7700 and 7800", "rx7700 rx7800 w7700"},
    {"amd:gfx1102", .cards = "Radeon RX 7600", "rx7600 rx7600m rx7700s w7500 w7600"},
    {"amd:gfx1103", .cards = "Radeon 740M to 780M", "740m 760m 780m"},
    {"amd:gfx1150", .cards = "Radeon 880M and 890M", "880m 890m"},
    {"amd:gfx1151", .cards = "Radeon 8050S and 8060S", "8050s 8060s"},
    {"amd:gfx1152", .cards = "Radeon 840M and 860M", "840m 860m"},
    {"amd:gfx1153", .cards = "Radeon 820M", "820m"},
    {"amd:gfx1200", .cards = "Radeon RX 9060", "rx9060"},
    {"amd:gfx1201", .cards = "Radeon RX 9070, AI Pro R9700", "rx9070 r9700"},
    {"amd:gfx1250", .cards = "Instinct MI450 and MI455", "mi450 mi455 mi455x"},
    {0},
};

static const struct amd_design designs[] = {
    {NAME_LIST("gfx90a"), 64, 64, 8, 512, 8, false},
    {NAME_LIST("gfx94*"), 64, 64, 8, 512, 8, true},
    {NAME_LIST("gfx950"), 160, 160, 8, 512, 8, true},
    {NAME_LIST("gfx8*", "gfx90*"), 64, 64, 10, 256, 4, false},
    {NAME_LIST("gfx101*"), 64, 128, 20, 512, 4, false},
    {NAME_LIST("gfx1100", "gfx1101", "gfx1151", "gfx120*"), 64, 128, 16, 768, 12, false},
    {NAME_LIST("gfx103*", "gfx110*", "gfx115*"), 64, 128, 16, 512, 8, false},
    {NAME_LIST("gfx1250"), 320, .lacks_images = true},
    {0},
};

const struct amd_design *amd_design_of(const char *chip)
{
    const struct amd_design *design = designs;
    while (design->chips && !span_matches(span_of(chip), design->chips))
        design++;
    return design;
}
