package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jrxe.sim.LinkFaults;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Scanner;

/**
 * One end of a reliable connection that is set up by hand, as a NIC's test bench does it. The sender's one SEND has PSNs 0
 * to 7, and it loses PSN 5 on purpose. Usage: {@code send|receive LOCAL_IP PEER_IP FILE.pcap}
 */
@SuppressWarnings("AddressSelection") // One address is meant.
public final class RawQueuePair {
    private static final int LENGTH = 8 * 1024;

    private RawQueuePair() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length != 4 || !args[0].matches("send|receive")) {
            System.err.println("Usage: RawQueuePair send|receive LOCAL_IP PEER_IP FILE.pcap");
            System.exit(2);
        }
        var options =
                DeviceOptions.builder().probes(false).selectiveRecovery(false).build();
        try (var rxe = Rxe.builder().deviceOptions(options).build()) {
            rxe.capture(Path.of(args[3])); // until the stack closes
            var device = rxe.openDevice(InetAddress.getByName(args[1]));
            var domain = device.createProtectionDomain();
            var completions = device.createCompletionQueue(2);
            var queuePair =
                    domain.queuePair(QpType.RC).completionQueue(completions).create();
            var buffer = domain.register(ByteBuffer.allocate(LENGTH), Access.LOCAL_WRITE);

            System.out.printf("Our QPN is %#x, and both first PSNs are 0. Type the peer's QPN:%n", queuePair.number());
            int peerQpn = Integer.decode(new Scanner(System.in, UTF_8).next());
            connect(queuePair, InetAddress.getByName(args[2]), peerQpn);

            if (args[0].equals("send")) {
                LinkFaults.outbound(rxe).dropOnce(packet -> packet.psn() == 5);
                queuePair.post(new SendRequest().send().local(buffer).signalled(true));
            } else {
                queuePair.post(new ReceiveRequest().local(buffer));
            }
            System.out.println("Posted");
            var completion = new Completion();
            System.out.println(completions.await(completion, Duration.ofMinutes(5)) ? completion : "Nothing completed");
            device.queuePairs().forEach(System.out::println);
        }
    }

    private static void connect(QueuePair queuePair, InetAddress peer, int peerQpn) {
        queuePair.modify(QpState.INIT, new QpAttributes().access());
        var receiving = new QpAttributes()
                .destination(AddressHandle.of(peer))
                .destinationQp(peerQpn)
                .pathMtu(Mtu.MTU_1024)
                .receivePsn(0)
                .maxResponderReads(1)
                .minRnrTimer(12);
        queuePair.modify(QpState.RTR, receiving);
        var sending = new QpAttributes()
                .sendPsn(0)
                .maxRequesterReads(1)
                .timeout(18)
                .retryCount(7)
                .rnrRetryCount(7);
        queuePair.modify(QpState.RTS, sending);
    }
}
