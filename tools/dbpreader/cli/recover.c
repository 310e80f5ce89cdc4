/* recover: folds each trace's .live file into it, whichever runs the traces are from. */
#include "tools/dbpreader/native/recover.h"

#include "base/text/safe_text.h"
#include "tools/cli/console.h"
#include "tools/cli/selection.h"
#include "tools/dbpreader/cli/commands.h"
#include "tools/dbpreader/input/inputs.h"

static int recover_one(const input_t *trace, const char *output)
{
    char message[1024] = "";
    if (!trace->identity.format_version) {
        pp_complain("%s: it is in PaRSEC's format, which has no .live file to recover from",
                    trace->path);
        return PP_EXIT_FAILED;
    }
    int status = dbp_native_recover(trace->path, output, message, sizeof message);
    if (status == 0) {
        printf("%s: the trace is whole\n", PP_SAFE(trace->path));
        return PP_EXIT_DONE;
    }
    pp_complain("%s: %s", trace->path, message);
    return status < 0 ? PP_EXIT_FAILED : PP_EXIT_DAMAGED;
}

static int recover_all(const dbp_inputs_t *inputs, const char *output)
{
    if (output && inputs->traces.count + inputs->unreadable.count > 1)
        return pp_usage_error("dbpreader", "with --output, give one trace");
    if (output && dbp_inputs_contain(inputs, output)) {
        pp_complain("the output %s is also an input; leave out --output to recover in place",
                    output);
        return PP_EXIT_FAILED;
    }
    int worst = inputs->unreadable.count ? PP_EXIT_FAILED : PP_EXIT_DONE;
    for (size_t i = 0; i < inputs->unreadable.count; i++)
        pp_complain("%s: %s", inputs->unreadable.items[i].path, inputs->unreadable.items[i].reason);
    for (size_t i = 0; i < inputs->traces.count; i++) {
        int code = recover_one(&inputs->traces.items[i], output);
        worst = worst == PP_EXIT_FAILED || code == PP_EXIT_DONE ? worst : code;
    }
    return worst;
}

int command_recover(int count, char *const *paths, const char *output)
{
    pp_selection_t selection;
    if (count == 0)
        return pp_usage_error("dbpreader", "name the traces to recover");
    pp_selection_init(&selection);
    int status = dbp_inputs_find((size_t)count, (const char *const *)paths, &selection.options,
                                 &selection.inputs);
    int code = status < 0 ? PP_EXIT_FAILED : recover_all(selection.inputs, output);
    pp_selection_free(&selection);
    return code;
}
