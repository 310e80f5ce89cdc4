/* Reads the input as a parameter file, as a command line, and as the value of every parameter. */
#include "base/text/parse.h"
#include "parsec_prof/config/sources.h"
#include "parsec_prof/config/table.h"
#include "tests/fuzz/fuzz.h"

static bool is_within(pp_slice_t part, const pp_slice_t *whole)
{
    return part.at >= whole->at && part.at + part.length <= whole->at + whole->length;
}

static void read_as_every_parameter(pp_slice_t text)
{
    static pp_config_t config;
    char *value = strndup(text.at, text.length);
    REQUIRE(value);
    for (size_t i = 0; pp_param_at(i); i++)
        if (!pp_param_read(pp_param_at(i), value, &config))
            REQUIRE(pp_param_read(pp_param_at(i), "", &config));
    free(value);
    REQUIRE(config.ring_size >= 8192 && __builtin_popcountll(config.ring_size) == 1);
    REQUIRE(config.flush_period > 0 && config.io_cores[0] >= PP_IO_CORE_ANY);
    REQUIRE(strlen(config.filename) < sizeof config.filename);
    REQUIRE(!config.traced_ranks[0] || pp_list_has(config.traced_ranks, 7) >= 0);
}

static void check_pair(const pp_pair_t *pair, void *whole)
{
    REQUIRE(is_within(pair->name, whole) && pair->line > 0);
    const char *meant = pp_name_meant(pair->name);
    REQUIRE(!meant || !pp_slice_is(pair->name, meant));
    if (pair->value.at) {
        REQUIRE(is_within(pair->value, whole));
        read_as_every_parameter(pair->value);
    }
}

static void refuse_ours(const pp_pair_t *pair, void *context)
{
    (void)context;
    REQUIRE(!pp_name_is_ours(pair->name));
}

static void remove_arguments(pp_slice_t text)
{
    char *copy = calloc(text.length + 1, 1), *argv[65] = {"app"};
    REQUIRE(copy);
    memcpy(copy, text.at, text.length);
    int argc = 1;
    for (char *word = copy; word < copy + text.length && argc < 64; word += strlen(word) + 1)
        argv[argc++] = word;
    int left = pp_arguments_remove(argc, argv, pp_name_is_ours);
    REQUIRE(left >= 1 && left <= argc && !argv[left]);
    pp_buffer_t rest = {0};
    pp_arguments_add(&rest, left, argv);
    pp_arguments_parse(pp_buffer_text(&rest), refuse_ours, NULL);
    pp_buffer_clear(&rest);
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pp_slice_t input = {(const char *)data, size};
    read_as_every_parameter(input);
    pp_arguments_parse(pp_arguments_options(input), check_pair, &input);
    remove_arguments(input);
    pp_file_parse(input, check_pair, &input);
    return 0;
}
