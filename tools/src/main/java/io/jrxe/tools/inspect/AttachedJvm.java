package io.jrxe.tools.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import com.sun.tools.attach.VirtualMachineDescriptor;
import io.jrxe.tools.common.Failure;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** jrxe's beans in another JVM of this user, reached as jconsole would. */
final class AttachedJvm implements AutoCloseable {
    private final JMXConnector connector;
    private final MBeanServerConnection beans;

    @SuppressWarnings("BanJNDI") // The address comes from a JVM of the same user.
    AttachedJvm(long pid) throws IOException {
        // Attaching sends SIGQUIT, which would end a process that is no JVM.
        if (!jvms().contains(pid)) {
            throw new Failure("process " + pid + " is no JVM that this user can attach to; jps lists those");
        }
        try {
            VirtualMachine jvm = VirtualMachine.attach(Long.toString(pid));
            try {
                connector = JMXConnectorFactory.connect(new JMXServiceURL(jvm.startLocalManagementAgent()));
            } finally {
                jvm.detach();
            }
        } catch (AttachNotSupportedException e) {
            throw new IOException(e.getMessage(), e);
        }
        beans = connector.getMBeanServerConnection();
    }

    /** The JVMs that have a device open. They are known by its thread, so that the others are left alone. */
    static List<Long> withDevices() {
        return jvms().stream()
                .filter(pid -> Stream.ofNullable(new File("/proc/" + pid + "/task").listFiles())
                        .flatMap(Stream::of)
                        .anyMatch(AttachedJvm::isDeviceThread))
                .toList();
    }

    /** Of the type {@code Device} or {@code ConnectionManager}. */
    Set<ObjectName> find(String type) throws IOException, JMException {
        return new TreeSet<>(beans.queryNames(new ObjectName("io.jrxe:type=" + type + ",*"), null));
    }

    /** The lines of this operation, of each bean of the type. */
    List<String> list(String type, String operation) throws IOException, JMException {
        List<String> lines = new ArrayList<>();
        for (ObjectName bean : find(type)) {
            lines.addAll(List.of((String[]) beans.invoke(bean, operation, null, null)));
        }
        return lines;
    }

    /** Each name and its value. */
    String counters(ObjectName bean) throws IOException, JMException {
        String[] names = Stream.of(beans.getMBeanInfo(bean).getAttributes())
                .map(MBeanAttributeInfo::getName)
                .toArray(String[]::new);
        return beans.getAttributes(bean, names).asList().stream()
                .map(counter -> counter.getName() + " " + counter.getValue())
                .collect(Collectors.joining(" "));
    }

    @Override
    public void close() throws IOException {
        connector.close();
    }

    private static List<Long> jvms() {
        return VirtualMachine.list().stream()
                .map(VirtualMachineDescriptor::id)
                .map(Long::valueOf)
                .filter(pid -> pid != ProcessHandle.current().pid())
                .sorted()
                .toList();
    }

    private static boolean isDeviceThread(File task) {
        try {
            return Files.readString(task.toPath().resolve("comm"), ISO_8859_1).startsWith("jrxe-loop-");
        } catch (IOException ended) {
            return false;
        }
    }
}
