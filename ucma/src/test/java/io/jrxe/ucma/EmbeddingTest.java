package io.jrxe.ucma;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Rxe;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Hosts that are no plain JVM: a runtime image without JMX, and a container that unloads its applications. */
class EmbeddingTest {
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    @Test
    void itRunsWithoutTheModuleForJmx() throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process child = new ProcessBuilder(
                        java,
                        "--limit-modules",
                        "java.base,java.logging",
                        "-cp",
                        CLASS_PATH,
                        OneMessage.class.getName())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();

        assertThat(child.waitFor()).isZero();
    }

    @Test
    void aThreadThatHasUsedItKeepsNothingOfItsClassLoaderAfterTheClose() throws Exception {
        OneMessage.main(); // Netty's own start may keep the loader that it first meets
        WeakReference<ClassLoader> loader = runInOwnLoader();
        record Last(Object field) {} // JDK 17 keeps the class of the last record whose equals it has linked
        assertThat(new Last(1)).isEqualTo(new Last(1));

        for (int collections = 0; collections < 100 && !loader.refersTo(null); collections++) {
            System.gc();
        }
        assertThat(loader.refersTo(null)).isTrue();
    }

    private static WeakReference<ClassLoader> runInOwnLoader() throws Exception {
        List<URL> path = new ArrayList<>();
        for (String entry : CLASS_PATH.split(File.pathSeparator, -1)) {
            path.add(Path.of(entry).toUri().toURL());
        }
        try (URLClassLoader own = new URLClassLoader(path.toArray(URL[]::new), EmbeddingTest.class.getClassLoader()) {
            @Override
            protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                Class<?> loaded = findLoadedClass(name);
                return loaded != null
                        ? loaded
                        : name.startsWith("io.jrxe.") ? findClass(name) : super.loadClass(name, resolve);
            }
        }) {
            own.loadClass(OneMessage.class.getName())
                    .getMethod("main", String[].class)
                    .invoke(null, (Object) new String[0]);
            return new WeakReference<>(own);
        }
    }

    public static final class OneMessage {
        public static void main(String... unused) throws InterruptedException {
            Duration timeout = Duration.ofSeconds(30);
            DeviceOptions anyPort = DeviceOptions.builder().udpPort(0).build();
            try (Rxe rxe = Rxe.builder().deviceOptions(anyPort).build();
                    Endpoints rdma = Endpoints.create(rxe)) {
                EndpointListener listener = rdma.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 7471));
                int udpPort = listener.protectionDomain().device().address().getPort();
                EndpointOptions options = EndpointOptions.builder()
                        .configureId(id -> id.setPeerUdpPort(udpPort))
                        .build();
                var connecting = rdma.connectAsync(listener.localAddress(), options, timeout);
                Endpoint server = listener.accept(timeout);
                connecting.join().send(ByteBuffer.allocate(8), timeout);
                server.receive(timeout);
            }
        }

        private OneMessage() {}
    }
}
