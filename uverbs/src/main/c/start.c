/* What the library does as a program starts. */
#include "shim.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The library lies in the run's folder, so a program that clears its environment later still finds that. */
const char *run_folder(void)
{
    static char folder[108];
    Dl_info self;
    if (!folder[0] && dladdr(folder, &self))
        snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
    return folder;
}

void *look_up(struct next *next)
{
    return next->function = dlsym(RTLD_NEXT, next->name);
}

/* AddressSanitizer otherwise refuses to start behind a preloaded library. */
EXPORT const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

__attribute__((constructor)) static void start(void)
{
    /* Later, a lookup would clear the program's dlerror, and would not be safe in a signal handler. */
    extern struct next __start_jrxe_next[], __stop_jrxe_next[]; /* from the linker */
    for (struct next *next = __start_jrxe_next; next < __stop_jrxe_next; next++)
        look_up(next);
    dlerror();
    run_folder();

    /* COMMAND has inherited the JVM's signal mask. And it is to end with the JVM, which cannot pass on a SIGKILL. */
    const char *jvm = getenv("JRXE_PID");
    if (jvm && atoi(jvm) == getppid()) {
        sigset_t quit;
        sigemptyset(&quit);
        sigaddset(&quit, SIGQUIT);
        sigprocmask(SIG_UNBLOCK, &quit, NULL);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
}
