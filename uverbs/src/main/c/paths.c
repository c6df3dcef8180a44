/* The kernel's paths for RDMA lead into the run's folder, and its two devices to our files. */
#include "shim.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* glibc declares that no path is null, but programs pass null all the same, and get EFAULT. */
static bool starts_with(const char *volatile path, const char *prefix)
{
    return path && strncmp(path, prefix, strlen(prefix)) == 0;
}

enum { MAX_MOVED = 512 };

static const char *moved(const char *path, char room[MAX_MOVED])
{
    bool ours = starts_with(path, "/sys/class/infiniband") || starts_with(path, "/sys/class/misc/rdma_cm") ||
                starts_with(path, "/dev/infiniband");
    return ours && snprintf(room, MAX_MOVED, "%s%s", run_folder(), path) < MAX_MOVED ? room : path;
}

static bool is_device(const char *path, enum jrxe_kind *kind)
{
    if (!starts_with(path, "/dev/infiniband/"))
        return false;
    *kind = strcmp(path, "/dev/infiniband/uverbs0") ? JRXE_OPEN_CM : JRXE_OPEN_VERBS;
    return *kind == JRXE_OPEN_VERBS || !strcmp(path, "/dev/infiniband/rdma_cm");
}

#define MOVE(result, name, parameters, ...)  \
    EXPORT result name parameters;           \
    EXPORT result name parameters            \
    {                                        \
        char room[MAX_MOVED];                \
        path = moved(path, room);            \
        return NEXT(name)(__VA_ARGS__);      \
    }

#define OPEN(name, parameters, read_mode, ...) \
    EXPORT int name parameters;                \
    EXPORT int name parameters                 \
    {                                          \
        char room[MAX_MOVED];                  \
        enum jrxe_kind kind;                   \
        if (is_device(path, &kind))            \
            return open_file(kind, flags);     \
        read_mode;                             \
        path = moved(path, room);              \
        return NEXT(name)(__VA_ARGS__);        \
    }

#define READ_MODE                                              \
    mode_t mode = 0;                                           \
    if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE) { \
        va_list rest;                                          \
        va_start(rest, flags);                                 \
        mode = va_arg(rest, mode_t);                           \
        va_end(rest);                                          \
    }

/* Each of these has a twin whose name ends in 64. */
#define BOTH(suffix)                                                                                                   \
    OPEN(open##suffix, (const char *path, int flags, ...), READ_MODE, path, flags, mode)                               \
    OPEN(openat##suffix, (int at, const char *path, int flags, ...), READ_MODE, at, path, flags, mode)                 \
    OPEN(__open##suffix##_2, (const char *path, int flags), , path, flags)                                             \
    OPEN(__openat##suffix##_2, (int at, const char *path, int flags), , at, path, flags)                               \
    MOVE(FILE *, fopen##suffix, (const char *path, const char *mode), path, mode)                                      \
    MOVE(int, stat##suffix, (const char *path, struct stat##suffix *out), path, out)                                   \
    MOVE(int, lstat##suffix, (const char *path, struct stat##suffix *out), path, out)                                  \
    MOVE(int, fstatat##suffix, (int at, const char *path, struct stat##suffix *out, int flags), at, path, out, flags)  \
    MOVE(int, __xstat##suffix, (int version, const char *path, struct stat##suffix *out), version, path, out)          \
    MOVE(int, __lxstat##suffix, (int version, const char *path, struct stat##suffix *out), version, path, out)         \
    MOVE(int, scandir##suffix,                                                                                         \
         (const char *path, struct dirent##suffix ***out, int (*keep)(const struct dirent##suffix *),                  \
          int (*order)(const struct dirent##suffix **, const struct dirent##suffix **)),                               \
         path, out, keep, order)

BOTH()
BOTH(64)
MOVE(DIR *, opendir, (const char *path), path)
MOVE(int, chdir, (const char *path), path)
MOVE(int, access, (const char *path, int mode), path, mode)
MOVE(int, eaccess, (const char *path, int mode), path, mode)
MOVE(int, faccessat, (int at, const char *path, int mode, int flags), at, path, mode, flags)
MOVE(int, statx, (int at, const char *path, int flags, unsigned mask, struct statx *out), at, path, flags, mask, out)
MOVE(ssize_t, readlink, (const char *path, char *out, size_t size), path, out, size)
MOVE(ssize_t, getxattr, (const char *path, const char *name, void *out, size_t size), path, name, out, size)
MOVE(ssize_t, lgetxattr, (const char *path, const char *name, void *out, size_t size), path, name, out, size)
