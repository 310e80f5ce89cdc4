/* Finds the `--mca` pairs among a program's arguments. */
#include "parsec_prof/config/sources.h"

/* PaRSEC takes all four spellings. */
static bool is_flag(pp_slice_t word)
{
    return pp_slice_is(word, "--mca") || pp_slice_is(word, "-mca") || pp_slice_is(word, "--gmca") ||
           pp_slice_is(word, "-gmca");
}

/* Whether the word can be a pair's name or value, so that one left out spoils no other pair. */
static bool is_operand(pp_slice_t word)
{
    return word.at && !is_flag(word) && !pp_slice_is(word, "--");
}

/* `at` is NULL after the last word. */
static pp_slice_t take_word(pp_slice_t *text)
{
    if (text->length == 0)
        return pp_slice(NULL);
    pp_slice_t word = {text->at, strnlen(text->at, text->length)};
    size_t taken = word.length + (word.length < text->length);
    text->at += taken;
    text->length -= taken;
    return word;
}

static pp_slice_t take_operand(pp_slice_t *text)
{
    pp_slice_t rest = *text;
    return is_operand(take_word(&rest)) ? take_word(text) : pp_slice(NULL);
}

pp_slice_t pp_arguments_options(pp_slice_t command_line)
{
    take_word(&command_line);
    pp_slice_t rest = command_line;
    for (pp_slice_t word; (word = take_word(&rest)).at;)
        if (pp_slice_is(word, "--"))
            return (pp_slice_t){command_line.at, (size_t)(word.at - command_line.at)};
    return command_line;
}

pp_slice_t pp_arguments_after_options(pp_slice_t command_line)
{
    if (command_line.length == 0)
        return command_line;
    pp_slice_t options = pp_arguments_options(command_line);
    size_t skipped = (size_t)(options.at - command_line.at) + options.length;
    return (pp_slice_t){command_line.at + skipped, command_line.length - skipped};
}

void pp_arguments_add(pp_buffer_t *text, int argc, char *const *argv)
{
    for (int i = 1; i < argc && argv[i] && strcmp(argv[i], "--") != 0; i++)
        pp_buffer_add(text, argv[i], strlen(argv[i]) + 1);
    pp_buffer_add(text, "--", sizeof "--");
}

void pp_arguments_parse(pp_slice_t text, pp_pair_fn *visit, void *context)
{
    pp_pair_t pair = {.line = 1};
    for (pp_slice_t word; (word = take_word(&text)).at;) {
        pair.line += pp_slice_is(word, "--");
        if (!is_flag(word))
            continue;
        pair.name = take_operand(&text);
        pair.value = take_operand(&text);
        if (pair.name.at)
            visit(&pair, context);
    }
}

int pp_arguments_remove(int argc, char **argv, bool (*is_taken)(pp_slice_t name))
{
    int kept = 1, next = 1;
    while (next < argc && argv[next] && strcmp(argv[next], "--") != 0) {
        if (is_flag(pp_slice(argv[next])) && next + 1 < argc && argv[next + 1] &&
            is_taken(pp_slice(argv[next + 1]))) {
            next += 2;
            next += next < argc && is_operand(pp_slice(argv[next]));
        } else {
            argv[kept++] = argv[next++];
        }
    }
    if (kept == next)
        return argc;
    while (next < argc)
        argv[kept++] = argv[next++];
    argv[kept] = NULL;
    return kept;
}
