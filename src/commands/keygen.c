
#include "cli/json.h"
#include "commands/commands.h"
#include "os/file.h"
#include "os/tool/files.h"
#include "remote/remote.h"

static const char help[] =
    "usage: clcc keygen FILE\n"
    "\n"
    "Makes a key pair for signing the remote's entries, and prints the public key. FILE gets the\n"
    "secret key, for the CLCC_SIGNING_KEY of those who push. FILE.pub gets the public one, for\n"
    "everyone's CLCC_TRUSTED_KEYS. Neither file may exist.\n"
    "\n"
    "Example: clcc keygen ci.key\n";

static bool write_key(const char *path, unsigned mode, const char *key, struct error *error)
{
    return file_create_durable(path, mode, span_of(tool_printf("%s\n", key)), error);
}

static enum exit_status run(int argc, char **argv)
{
    parse_common_options(argc, argv);
    expect_operands(argc, argv, 1, 1, "the file for the key");
    const char *secret_path = argv[optind];
    const char *public_path = tool_printf("%s.pub", secret_path);
    struct key_texts keys;
    struct error error;
    if (!remote_make_keys(&keys, &error) || !write_key(secret_path, 0600, keys.secret, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    if (!write_key(public_path, 0666, keys.public, &error)) {
        file_remove(secret_path);
        die(EXIT_ENVIRONMENT, "%s", error.text);
    }

    if (tool.json) {
        json_t *document = json_object();
        put_text(document, "public_key", keys.public);
        put_text(document, "secret_file", secret_path);
        put_text(document, "public_file", public_path);
        print_json(document);
    } else {
        puts(keys.public);
    }
    return EXIT_DONE;
}

const struct command command_keygen = {"keygen", "make a key pair, to sign the remote's entries",
                                       help, run};
