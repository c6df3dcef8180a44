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

__attribute__((constructor)) static void start(void)
{
    /* A lookup is not safe in a signal handler, where these may be first called. */
    (void)run_folder();
    (void)!write(-1, "", 0);
    (void)close(-1);
    errno = 0;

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
