package consumer;

import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/** Tells which link a device gets with the default options, or why it gets none. */
public final class NativeLink {
    private NativeLink() {}

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        if (args.length > 0) {
            // The application's own Netty loads its native library first.
            Class.forName("io.netty.channel.epoll.Epoll").getMethod("ensureAvailability").invoke(null);
        }
        try (var rxe = Rxe.create()) {
            var device = rxe.openDevice(InetAddress.getLoopbackAddress());
            boolean loaded = Files.readString(Path.of("/proc/self/maps")).contains("netty_transport_native_epoll");
            boolean isNative = loaded && device.options().link() == DeviceOptions.LinkType.NATIVE;
            var port = device.queryPort();
            System.out.println("native " + isNative + ", GSO " + port.gso() + ", GRO " + port.gro());
        } catch (RdmaException e) {
            System.out.println(e.getMessage());
            System.exit(1);
        }
    }
}
