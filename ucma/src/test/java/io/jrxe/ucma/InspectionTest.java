package io.jrxe.ucma;

import static io.jrxe.ucma.TwoHosts.TIMEOUT;
import static io.jrxe.ucma.TwoHosts.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmId;
import io.jrxe.cma.CmIdInfo;
import io.jrxe.sim.LinkFaults;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QueuePairInfo;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RegionInfo;
import io.jrxe.verbs.RemoteRegion;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the API, JMX and Flight Recorder show of a running stack. */
class InspectionTest extends LoopbackEndpoints {
    private final MBeanServer beans = ManagementFactory.getPlatformMBeanServer();

    @TempDir
    Path folder;

    @Test
    void theTwoEndsOfAConnectionAgree() throws InterruptedException {
        connect();
        int firstPsn = rcOf(client).sendPsn();
        for (int i = 0; i < 3; i++) {
            client.send(text("hello"), TIMEOUT);
            server.receive(TIMEOUT);
        }
        QueuePairInfo sender = rcOf(client);
        QueuePairInfo receiver = rcOf(server);

        assertThat(sender.state()).isEqualTo(QpState.RTS);
        assertThat(sender.peer()).isEqualTo(listener.localAddress());
        assertThat(sender.peerNumber()).isEqualTo(receiver.number());
        assertThat(List.of(sender.sendPsn(), sender.unacknowledgedPsn(), receiver.receivePsn()))
                .containsOnly((firstPsn + 3) & 0xffffff);
        assertThat(List.of(sender.completedSends(), receiver.completedReceives()))
                .containsOnly(3L);
        assertThat(sender.queuedSends()).isZero();
        assertThat(sender.window()).isPositive();
        assertThat(sender.roundTrip()).isPositive();
        assertThat(sender.toString())
                .startsWith("link 127.0.0.1/1 lqpn " + sender.number() + " rqpn " + receiver.number()
                        + " type RC state RTS rq-psn ");
    }

    @Test
    void idsAndRegionsAreListedWhileTheyAreOpen() throws InterruptedException {
        connect();
        MemoryRegion region = server.register(ByteBuffer.allocate(100), Access.REMOTE_READ);
        assertThat(serverDevice.regions())
                .extracting(RegionInfo::remote, RegionInfo::access)
                .contains(tuple(region.remote(), Set.of(Access.REMOTE_READ)));
        assertThat(servers.connectionManager().ids())
                .extracting(CmIdInfo::state, CmIdInfo::remoteAddress, CmIdInfo::qpNumber)
                .containsExactly(
                        tuple(CmId.State.LISTEN, null, 0),
                        tuple(
                                server.id().state(),
                                client.id().localAddress(),
                                rcOf(server).number()));

        server.close();
        server.whenClosed().join();
        assertThat(serverDevice.regions()).extracting(RegionInfo::remote).doesNotContain(region.remote());
        assertThat(serverDevice.queuePairs()).extracting(QueuePairInfo::number).containsExactly(1);
        assertThat(servers.connectionManager().ids()).hasSize(1);
    }

    @Test
    void jmxHasTheListingsAndTheManagersCounters() throws Exception {
        Set<ObjectName> managers = beans.queryNames(new ObjectName("io.jrxe:type=ConnectionManager,*"), null);
        connect();
        assertThat((String[]) beans.invoke(deviceBean(), "queuePairs", null, null))
                .contains(rcOf(server).toString());
        List<String> ids = new ArrayList<>();
        for (ObjectName manager : managers) {
            ids.addAll(List.of((String[]) beans.invoke(manager, "ids", null, null)));
            assertThat(beans.getMBeanInfo(manager).getAttributes()).hasSameSizeAs(CmCounter.values());
        }
        assertThat(ids)
                .containsAll(servers.connectionManager().ids().stream()
                        .map(CmIdInfo::toString)
                        .toList());

        closeStacks();
        assertThat(beans.queryNames(new ObjectName("io.jrxe:type=ConnectionManager,*"), null))
                .hasSize(managers.size() - 2);
    }

    @Test
    void aStacksTotalsOutlastItsDevices() throws Exception {
        connect();
        client.send(ByteBuffer.allocate(100_000), TIMEOUT);
        assertThat(ofAllStacks("message_memory_used")).isBetween(60_000L, ofAllStacks("message_memory_limit"));
        long received = ofAllStacks("rcvd_bytes");
        assertThat(received).isGreaterThan(100_000);

        serverDevice.close();
        assertThat(ofAllStacks("rcvd_bytes")).isGreaterThanOrEqualTo(received);
        assertThat(ofAllStacks("message_memory_used")).isZero();
    }

    @Test
    void jmxStartsAndStopsACaptureAndOverwritesNoFile() throws Exception {
        connect();
        Path file = folder.resolve("x.pcap");
        startCapture(file);
        assertThatThrownBy(() -> startCapture(folder.resolve("y.pcap"))).hasMessageContaining("a capture is running");
        client.send(text("in the file"), TIMEOUT);
        beans.invoke(deviceBean(), "stopCapture", null, null);
        client.send(text("too late"), TIMEOUT);

        assertThatThrownBy(() -> startCapture(file)).hasMessageContaining("FileAlreadyExists");
        assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
                .contains("in the file")
                .doesNotContain("too late");
    }

    @Test
    void flightRecorderGetsConnectionsRecoveryAndFailures() throws Exception {
        Path file = folder.resolve("x.jfr");
        int psn;
        try (Recording recording = new Recording()) {
            recording.start();
            connect();
            psn = rcOf(client).sendPsn();
            LinkFaults.outbound(clientRxe).dropOnce(packet -> packet.psn() == psn);
            client.send(text("twice"), TIMEOUT);
            assertThatThrownBy(() -> client.read(new RemoteRegion(0, 0x4242, 8), ByteBuffer.allocate(8), TIMEOUT))
                    .isInstanceOf(RdmaException.class);
            recording.dump(file);
        }
        Map<String, List<RecordedEvent>> events = RecordingFile.readAllEvents(file).stream()
                .collect(Collectors.groupingBy(event -> event.getEventType().getName()));

        assertThat(events.get("io.jrxe.Connection"))
                .extracting(event -> event.getString("type"))
                .contains("CONNECT_REQUEST", "ESTABLISHED");
        assertThat(events.get("io.jrxe.LossRecovery"))
                .extracting(event -> event.getString("action"), event -> event.getInt("psn"))
                .contains(tuple("ACK timeout", psn));
        assertThat(events.get("io.jrxe.QueuePairFailure"))
                .extracting(event -> event.getString("cause"))
                .anyMatch(cause -> cause.contains("0x4242"));
    }

    private long ofAllStacks(String attribute) throws JMException {
        long sum = 0;
        for (ObjectName stack : beans.queryNames(new ObjectName("io.jrxe:type=Stack,*"), null)) {
            sum += (long) beans.getAttribute(stack, attribute);
        }
        return sum;
    }

    private void startCapture(Path file) throws JMException {
        beans.invoke(deviceBean(), "startCapture", new Object[] {file.toString()}, new String[] {"java.lang.String"});
    }

    private ObjectName deviceBean() throws JMException {
        return new ObjectName("io.jrxe:type=Device,address=\"127.0.0.1\"");
    }
}
