package io.jrxe.internal.link.epoll;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.netty.channel.epoll.Epoll;
import io.netty.util.Version;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Checks for epoll, and says why Netty cannot be used. It names no other class of that transport, so it loads without them. */
public final class EpollSupport {
    /** In the relocated jar this is not Netty's own package, and Netty's properties have moved with it. */
    private static final String NETTY = Version.class.getPackageName().replaceFirst("\\.util$", "");

    private static final Pattern OLD_VERSION = Pattern.compile("(?m)^(netty-[\\w-]+)\\.version=(4\\.[01]\\.\\S+)");

    private EpollSupport() {}

    public static void require() {
        Throwable cause;
        try {
            cause = Epoll.unavailabilityCause();
        } catch (LinkageError e) {
            cause = e;
        }
        if (cause == null) {
            return;
        }
        StringWriter trace = new StringWriter();
        cause.printStackTrace(new PrintWriter(trace));
        // What glibc says of a library on such a mount, and what Netty says if it notices first.
        if (trace.toString().matches("(?s).*(failed to map segment|noexec).*")) {
            throw new RdmaException(
                    Reason.UNSUPPORTED,
                    "Netty's native library cannot run from the temporary folder "
                            + System.getProperty(NETTY + ".native.workdir", System.getProperty("java.io.tmpdir"))
                            + ", which is mounted noexec: pass -D" + NETTY
                            + ".native.workdir=FOLDER with one that is not",
                    cause);
        }
        throw explain(
                cause,
                "Netty's native epoll library cannot be loaded (" + cause + "): add netty-transport-native-epoll"
                        + " for this machine, or choose the NIO link, which reaches only other JVMs");
    }

    /** Blames older jars of Netty if there are any, since a mix fails in ways that point elsewhere. */
    public static RdmaException explain(Throwable cause, String otherwise) {
        Set<String> old = NETTY.startsWith("io.jrxe") ? Set.of() : oldJars();
        return new RdmaException(
                Reason.UNSUPPORTED,
                old.isEmpty()
                        ? otherwise
                        : "jrxe needs Netty 4.2, but Netty 4.1 or older is on the class path (" + String.join(", ", old)
                                + "): import netty-bom 4.2, or depend on io.jrxe:jrxe-shaded, which has its own Netty",
                cause);
    }

    /** Netty's own {@code Version.identify} shows only one of two copies of a jar. */
    private static Set<String> oldJars() {
        Set<String> jars = new TreeSet<>();
        try {
            for (URL list : Collections.list(
                    EpollSupport.class.getClassLoader().getResources("META-INF/io.netty.versions.properties"))) {
                try (InputStream text = list.openStream()) {
                    OLD_VERSION
                            .matcher(new String(text.readAllBytes(), UTF_8))
                            .results()
                            .filter(jar -> jar.group(1).matches("netty-(common|buffer|transport).*"))
                            .forEach(jar -> jars.add(jar.group(1) + " " + jar.group(2)));
                }
            }
        } catch (IOException e) {
            // The caller's own message is all that is known then.
        }
        return jars;
    }
}
