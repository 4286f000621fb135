#include "machine/devices.h"
#include "cli/json.h"
#include "cli/print.h"
#include "commands/commands.h"

static const char help[] =
    "usage: clcc devices\n"
    "\n"
    "Lists the platforms and their devices. Devices with the same target share entries.\n"
    "A device also loads the portable entries that a pack has for its architecture.\n"
    "\n"
    "Example: clcc devices --json\n";

static void print_platform(size_t index, const struct platform *platform)
{
    printf("%-5zu %s (%s)\n", index, escaped(platform->name), escaped(platform->version));
    if (platform->devices.count == 0)
        puts("      no device");
    VEC_EACH(device, &platform->devices) {
        const struct target *target = device_target(device);
        printf("%-5s %s  %s, driver %s, target %s%s%s\n", device->label, escaped(device->name),
               device_type_name(device->type), escaped(target->driver_version),
               format_key(target->digest), *target->architecture ? ", architecture " : "",
               escaped(target->architecture));
    }
}

static void add_device(json_t *array, const struct device *device)
{
    const struct target *target = device_target(device);
    json_t *object = append_object(array);
    put_text(object, "id", device->label);
    put_text(object, "name", device->name);
    put_text(object, "type", device_type_name(device->type));
    put_text(object, "platform", device->platform_name);
    put_text(object, "driver", target->driver_version);
    put_text(object, "target", digest_hex(target->digest).text);
    put_text(object, "architecture", target->architecture);
}

static enum exit_status run(int argc, char **argv)
{
    parse_common_options(argc, argv);
    expect_operands(argc, argv, 0, 0, "");
    const char *all = "all";
    const device_choice devices = choose_devices(&(text_list){&all, 1, 1});

    if (tool.json) {
        json_t *document = json_object();
        json_t *array = put_array(document, "devices");
        VEC_EACH(device, &devices)
            add_device(array, *device);
        print_json(document);
    } else {
        for (size_t i = 0; i < all_platforms()->count; i++)
            print_platform(i, &all_platforms()->at[i]);
    }
    return EXIT_DONE;
}

const struct command command_devices = {"devices", "list the OpenCL devices", help, run};
