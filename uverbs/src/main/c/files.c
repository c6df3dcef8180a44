/* The descriptors that stand for the kernel's files: opening them, knowing them again, and closing them. */
#include "shim.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { MAX_FDS = 1 << 20 };

/* By descriptor. Only the pages that are used take memory. */
static struct file *files;

static struct inode inode_of(int fd)
{
    struct stat status = {0};
    int saved = errno;
    syscall(SYS_fstat, fd, &status);
    errno = saved;
    return (struct inode){status.st_dev, status.st_ino};
}

static bool has_inode(int fd, struct inode expected)
{
    struct inode found = inode_of(fd);
    return found.device == expected.device && found.number == expected.number;
}

/* A descriptor can be closed behind our back, by dup2 or close_range, so its number alone proves nothing. */
struct file *file_of(int fd)
{
    struct file *all = __atomic_load_n(&files, __ATOMIC_ACQUIRE);
    bool known = all && fd >= 0 && fd < MAX_FDS && __atomic_load_n(&all[fd].open, __ATOMIC_ACQUIRE);
    return known && has_inode(fd, all[fd].inode) ? &all[fd] : NULL;
}

bool is_connected(const struct file *file)
{
    return has_inode(file->connection, file->connection_inode);
}

static int remember(int fd, const struct file *file)
{
    if (!__atomic_load_n(&files, __ATOMIC_ACQUIRE)) {
        size_t size = MAX_FDS * sizeof *files;
        struct file *none = NULL;
        void *table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (table == MAP_FAILED)
            return errno;
        if (!__atomic_compare_exchange_n(&files, &none, table, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            NEXT(munmap)(table, size);
    }
    if (fd >= MAX_FDS)
        return EMFILE;
    files[fd] = *file;
    __atomic_store_n(&files[fd].open, true, __ATOMIC_RELEASE);
    return 0;
}

static int connect_to_run(struct file *file)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", run_folder());
    if ((file->connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0)
        return errno;
    file->connection_inode = inode_of(file->connection);
    while (connect(file->connection, (struct sockaddr *)&address, sizeof address))
        if (errno != EINTR)
            return errno == EACCES ? EACCES : ENODEV;
    return 0;
}

/* The provider maps its rings from this memfd. The seal keeps it from being cut short under the JVM. */
static int make_context(struct file *file, int *fd)
{
    size_t size = sizeof *file->doorbells;
    if ((*fd = memfd_create("uverbs0", MFD_CLOEXEC | MFD_ALLOW_SEALING)) < 0 || ftruncate(*fd, size) ||
        fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) || (file->eventfd = eventfd(0, EFD_CLOEXEC)) < 0)
        return errno;
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    file->doorbells = mapped == MAP_FAILED ? NULL : mapped;
    return file->doorbells ? 0 : errno;
}

/* The JVM's end reads too, to take events back. It is opened anew, since only that end must not block. */
static int make_pipe(int flags, int *fd, int *far_end)
{
    int ends[2];
    char path[40];
    if (pipe2(ends, O_CLOEXEC | (flags & O_NONBLOCK)))
        return errno;
    close(ends[1]);
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", *fd = ends[0]);
    return (*far_end = open(path, O_RDWR | O_CLOEXEC)) < 0 ? errno : 0;
}

static void release(const struct file *file, bool unmap)
{
    if (file->connection >= 0 && is_connected(file)) {
        NEXT(close)(file->connection);
        if (file->eventfd >= 0)
            NEXT(close)(file->eventfd);
    }
    if (file->doorbells && unmap)
        NEXT(munmap)(file->doorbells, sizeof *file->doorbells);
}

int open_file(enum jrxe_kind kind, int flags)
{
    struct file file = {.kind = kind, .opener = getpid(), .connection = -1, .eventfd = -1};
    struct request request = {.header.kind = kind, .fd_count = 1};
    int fd = -1, passed = -1, cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);

    int error = connect_to_run(&file);
    if (!error && kind == JRXE_OPEN_VERBS)
        error = make_context(&file, &fd);
    else if (!error && kind == JRXE_OPEN_MEMORY)
        error = (passed = open("/proc/thread-self/mem", O_RDWR | O_CLOEXEC)) < 0 ? errno : 0;
    else if (!error)
        error = make_pipe(flags, &fd, &passed);

    request.fds[0] = passed >= 0 ? passed : fd;
    if (file.eventfd >= 0)
        request.fds[request.fd_count++] = file.eventfd;
    error = error ?: call(file.connection, &request, &file.token);
    if (passed >= 0)
        close(passed);

    /* A process's memory needs no descriptor but its connection. */
    int known_as = fd >= 0 ? fd : file.connection;
    file.inode = inode_of(known_as);
    if ((error = error ?: remember(known_as, &file))) {
        release(&file, true);
        if (fd >= 0)
            close(fd);
    }
    pthread_setcancelstate(cancellation, NULL);
    return error ? fail(error) : known_as;
}

EXPORT int close(int fd)
{
    struct file *file = file_of(fd);
    if (file) {
        /* A child of vfork shares its parent's memory, and must leave that alone. */
        bool ours = file->opener == getpid();
        if (ours)
            __atomic_store_n(&file->open, false, __ATOMIC_RELEASE);
        if (file->connection != fd)
            release(file, ours);
    }
    return NEXT(close)(fd);
}

/* Where the kernel has RDMA too, its answer over netlink would hide our device. */
EXPORT int socket(int domain, int type, int protocol)
{
    return domain == AF_NETLINK && protocol == NETLINK_RDMA ? fail(EPROTONOSUPPORT) : NEXT(socket)(domain, type, protocol);
}

/* The libraries insist on a character device. Builds for a glibc before 2.33 call the forms that take a version. */
#define FSTAT(name, parameters, ...)                                 \
    EXPORT int name parameters;                                      \
    EXPORT int name parameters                                       \
    {                                                                \
        int result = NEXT(name)(__VA_ARGS__);                        \
        if (result == 0 && file_of(fd))                              \
            status->st_mode = S_IFCHR | 0666;                        \
        return result;                                               \
    }

FSTAT(fstat, (int fd, struct stat *status), fd, status)
FSTAT(fstat64, (int fd, struct stat64 *status), fd, status)
FSTAT(__fxstat, (int version, int fd, struct stat *status), version, fd, status)
FSTAT(__fxstat64, (int version, int fd, struct stat64 *status), version, fd, status)
