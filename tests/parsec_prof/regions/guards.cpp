// Regions in C++: by scope, by guard and by literal, left by returns and by exceptions.
#include <parsec_prof.h>

#include <stdexcept>
#include <string>
#include <string_view>

static void solve(bool fails)
{
    PARSEC_PROF_FUNCTION();
    PARSEC_PROF_REGION("setup");
    parsec_prof::region_guard guard(std::string("step ") + (fails ? "2" : "1"));
    if (fails)
        throw std::runtime_error("it fails");
}

int main() // NOLINT(bugprone-exception-escape): only the call that fails throws
{
    PARSEC_PROF_REGION_BEGIN("all");
    solve(false);
    try {
        solve(true);
    } catch (const std::runtime_error &) {
        parsec_prof::region_guard view(std::string_view("caught it").substr(0, 6));
        parsec_prof::region_guard text("text");
    }
    PARSEC_PROF_REGION_END("all");
}
