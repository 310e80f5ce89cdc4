/* recover: folds each trace's .live file into it, whichever runs the traces are from. */
#include "base/text/safe_text.h"
#include "tools/cli/console.h"
#include "tools/cli/output.h"
#include "tools/cli/selection.h"
#include "tools/dbpreader/cli/commands.h"

#include <errno.h>

static int write_to_stream(const void *bytes, size_t size, void *stream)
{
    return fwrite(bytes, 1, size, stream) == size ? 0 : -errno;
}

static int recover_copy(const dbp_inputs_t *inputs, const char *path)
{
    pp_output_t output;
    FILE *out = pp_output_open(&output, path, NULL) == 0 ? pp_output_stream(&output) : NULL;
    int result = out ? dbp_inputs_recover(inputs, 0, 0, write_to_stream, out) : -EIO;
    if (result >= 0 && pp_output_commit(&output) < 0)
        result = -EIO;
    pp_output_discard(&output);
    return result;
}

/* Says what became of a trace, and returns the exit code. */
static int tell(const char *path, int result, const char *place)
{
    if (result == DBP_RECOVERY_WHOLE)
        printf("%s: the trace is whole\n", PP_SAFE(path));
    else if (result == DBP_RECOVERY_FOLDED)
        pp_complain("%s: the run did not finish; all that it recorded is now in %s", path, place);
    else if (result == DBP_RECOVERY_NO_LIVE)
        pp_complain("%s: the run did not finish, and it has no .live file to fold in: its last "
                    "events are missing",
                    path);
    if (result < 0)
        return PP_EXIT_FAILED;
    return result == DBP_RECOVERY_WHOLE ? PP_EXIT_DONE : PP_EXIT_DAMAGED;
}

static int recover_to(const dbp_inputs_t *inputs, const char *output)
{
    const char *reason;
    if (dbp_inputs_nb_runs(inputs) > 1 || dbp_inputs_path(inputs, 0, 1) ||
        dbp_inputs_unreadable(inputs, 0, &reason))
        return pp_usage_error("dbpreader", "with --output, give one trace");
    if (dbp_inputs_contain(inputs, output)) {
        pp_complain("the output %s is also an input; leave out --output to recover in place",
                    output);
        return PP_EXIT_FAILED;
    }
    return tell(dbp_inputs_path(inputs, 0, 0), recover_copy(inputs, output), output);
}

static int recover_in_place(const dbp_inputs_t *inputs)
{
    int worst = PP_EXIT_DONE;
    const char *path, *reason;
    for (size_t i = 0; (path = dbp_inputs_unreadable(inputs, i, &reason)); i++) {
        pp_complain("%s: %s", path, reason);
        worst = PP_EXIT_FAILED;
    }
    for (size_t run = 0; run < dbp_inputs_nb_runs(inputs); run++)
        for (size_t i = 0; (path = dbp_inputs_path(inputs, run, i)); i++) {
            int code = tell(path, dbp_inputs_recover(inputs, run, i, NULL, NULL), "this file");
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
    int code = PP_EXIT_FAILED;
    if (status == 0)
        code = output ? recover_to(selection.inputs, output) : recover_in_place(selection.inputs);
    pp_selection_free(&selection);
    return code;
}
