package io.jrxe.uverbs;

import static io.jrxe.internal.runtime.Logging.LOG;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.cm.SharedManager;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.file.FileServer;
import io.jrxe.uverbs.file.OpenFile;
import io.jrxe.uverbs.verbs.UverbsDevice;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Device;
import io.netty.channel.IoEventLoop;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;

/** Shows a device as {@code rxe0} to the programs that are started with its {@linkplain #addTo environment}. */
public final class UverbsServer implements AutoCloseable {
    private final Cleanup parts = new Cleanup();
    private final Device device;
    private final RunFolder folder;
    private final IoEventLoop loop;
    private final UverbsDevice verbs;
    private final SharedManager cm;

    /**
     * The device must speak standard RoCE alone, and its stack must have no connection manager.
     *
     * @param temporary where to make its folder
     * @param notes hears why a program's command or work request has failed
     */
    public UverbsServer(Device device, Path temporary, Consumer<String> notes) throws IOException {
        this.device = device;
        if (!Object.class.getModule().isOpen("java.io", getClass().getModule())) {
            throw new IOException(
                    "the JVM needs --add-opens java.base/java.io=ALL-UNNAMED, or to be started with -jar");
        }
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(parts::close);
            folder = new RunFolder(temporary);
            parts.add(folder::close);
            folder.writeLibrary();
            loop = new SingleThreadIoEventLoop(
                    null, new DefaultThreadFactory("jrxe-uverbs", true), EpollIoHandler.newFactory());
            parts.add(() -> loop.shutdownGracefully(0, 0, SECONDS).syncUninterruptibly());
            verbs = new UverbsDevice(device, loop, notes);
            cm = new SharedManager(device, verbs.addressing);
            parts.add(cm::close);
            folder.writeDevice(verbs.addressing, device.queryPort());
            FileServer files = loop.submit(() -> new FileServer(loop, folder.socket(), this::open, notes))
                    .syncUninterruptibly()
                    .getNow();
            parts.add(() -> loop.submit(files::close).syncUninterruptibly());
            Future<?> watch = loop.scheduleWithFixedDelay(this::tellOfPort, 1, 1, SECONDS);
            parts.add(() -> watch.cancel(false));
            cleanup.dismiss();
        }
    }

    /** Gives a child of this JVM, and its descendants, the device. */
    public void addTo(Map<String, String> environment) {
        // An outer run's library would show its own device.
        String others = environment.getOrDefault("LD_PRELOAD", "").replaceAll("[^: ]*/" + RunFolder.LIBRARY, "");
        environment.put("LD_PRELOAD", (others.isBlank() ? "" : others + ":") + folder.library());
        environment.put("SYSFS_PATH", folder.path.resolve("sys").toString());
        environment.put("JRXE_ADDRESS", NetUtil.toAddressString(device.address().getAddress()));
        environment.put("JRXE_PID", Long.toString(ProcessHandle.current().pid()));
        // The library says so too, for scripts that replace this; but a program may have defaults of its own.
        environment.merge("ASAN_OPTIONS", "verify_asan_link_order=0", (theirs, ours) -> ours + ":" + theirs);
    }

    /** Frees all that the programs have open, and removes the folder. */
    @Override
    public void close() {
        parts.close();
    }

    private OpenFile open(Call call) throws IOException {
        return switch (call.kind) {
            case OPEN_VERBS -> verbs.openContext(call);
            case OPEN_EVENTS -> verbs.openEvents(call);
            case OPEN_MEMORY -> verbs.openMemory(call);
            case OPEN_CM -> cm.openFile(call);
            case WRITE, UNMAP -> throw Errno.EBADF.because("no file is open");
        };
    }

    /** The device's other events have reached their queue pairs' owners already. */
    private void tellOfPort() {
        try {
            for (AsyncEvent event = device.awaitEvent(Duration.ZERO);
                    event != null;
                    event = device.awaitEvent(Duration.ZERO)) {
                if (event.source() instanceof Device) {
                    verbs.onPortEvent(event.type());
                    folder.writeState(device.queryPort());
                }
            }
        } catch (IOException | InterruptedException e) {
            LOG.log(Level.WARNING, "The port's state cannot be shown: " + e);
        }
    }
}
