/* What the host says of the process's place, which wins over what its launcher does. */
#include "parsec_prof/config/launcher.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/host/message.h"

#include <stdbool.h>

/* What the host said, guarded by PP_LOCK_PARAMS. */
static struct {
    pp_place_t place;
    bool has_run_id;
} host = {.place = {.rank = -1, .nb_ranks = -1}};

pp_place_t pp_place(void)
{
    pp_place_t place = pp_place_from_launchers();
    pp_lock(PP_LOCK_PARAMS);
    if (host.place.rank >= 0)
        place.rank = host.place.rank;
    if (host.place.nb_ranks >= 0)
        place.nb_ranks = host.place.nb_ranks;
    if (host.has_run_id)
        pp_place_set_run_id(&place, host.place.run_id);
    pp_unlock(PP_LOCK_PARAMS);
    if (place.rank >= place.nb_ranks)
        place.nb_ranks = 0;
    return place;
}

int parsec_prof_set_rank(int rank, int nb_ranks, const char *run_id)
{
    PP_KEEP_ERRNO;
    if (nb_ranks > 0 && rank >= nb_ranks)
        return pp_fail(EINVAL, "there is no rank %d among %d: ranks count from 0", rank, nb_ranks);
    pp_place_t place = {.rank = rank, .nb_ranks = nb_ranks};
    pp_place_set_run_id(&place, run_id ? run_id : "");
    pp_lock(PP_LOCK_PARAMS);
    host.place = place;
    host.has_run_id = run_id != NULL;
    pp_unlock(PP_LOCK_PARAMS);
    return 0;
}

int parsec_prof_rank(void)
{
    PP_KEEP_ERRNO;
    return pp_place().rank;
}
