package io.jrxe.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.netty.channel.Channel;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;

/**
 * Reads bytes as the deeds of an rsocket peer and of the channel's user. Whatever they are, the channel delivers only
 * what that peer wrote, fails only with an I/O error that is not its own, frees its id, and spares another connection.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class BadPeerScript {
    private static final int MAX_STEPS = 60;
    private static final byte PEERS_BYTE = 'p';

    private final ByteBuffer script;
    private final SimulatedChannels sim;
    private final RawRsocket peer;
    private long position;
    private int slot;

    private BadPeerScript(byte[] bytes, SimulatedChannels sim) {
        script = ByteBuffer.wrap(bytes);
        this.sim = sim;
        peer = new RawRsocket(sim);
    }

    static byte[] random(long seed) {
        return Recorder.random(seed, 300);
    }

    static void run(byte[] bytes) {
        try (SimulatedChannels sim = new SimulatedChannels(1)) {
            Channel listener = sim.listen();
            Recorder bystander = sim.connect();
            Recorder itsServer = sim.accept();
            bystander.write("secret".repeat(4000));

            new BadPeerScript(bytes, sim).play();

            bystander.write("!");
            sim.await(() -> itsServer.bytes.size() == 24_001);
            assertThat(itsServer.text()).isEqualTo("secret".repeat(4000) + "!");
            sim.await(() -> sim.servers.counter(CmCounter.OPEN_IDS) == 2);
            sim.succeed(listener.close());
        }
    }

    private void play() {
        if (next() > 200) {
            peer.request.putInt(next() % 10 * Integer.BYTES, word());
        }
        if (!peer.connect()) {
            return;
        }
        Recorder victim = sim.accept();
        victim.channel.config().setAllowHalfClosure(next() > 100);
        for (int step = 0; step < MAX_STEPS && script.hasRemaining(); step++) {
            int deed = next();
            if (deed < 120) {
                keepToTheProtocol(deed);
            } else if (deed < 235) {
                useTheChannel(deed, victim);
            } else {
                misbehave(deed);
            }
        }
        sim.run(Duration.ofMillis(5));
        victim.channel.close();

        assertThat(victim.text().chars().distinct()).isSubsetOf((int) PEERS_BYTE);
        if (victim.failure != null) {
            assertThat(victim.failure).isInstanceOf(SocketException.class).hasMessageNotContaining("Exception");
        }
    }

    private void keepToTheProtocol(int deed) {
        switch (deed % 5) {
            case 0 -> peer.control(RawRsocket.CREDIT | (word() & 0x1FFF_FFFF));
            case 1 -> peer.offer(++slot % 4, peer.buffer.iova(), peer.buffer.key(), 1 + size() / 2, next());
            case 2 -> peer.postReceives(next() / 8);
            default -> {
                byte[] payload = payload(1 + size());
                peer.data(position, payload, payload.length);
                position += payload.length;
            }
        }
    }

    private void useTheChannel(int deed, Recorder victim) {
        switch (deed % 24) {
            case 0 -> victim.channel.shutdownOutput();
            case 1 -> victim.channel.shutdownInput();
            case 2 -> victim.channel.config().setSoLinger(next() % 3 - 1);
            case 3 -> victim.channel.config().setReceiveBufferSize(1 + size());
            case 4, 5 -> victim.channel.config().setAutoRead(next() > 100);
            case 6 -> sim.run(Duration.ofSeconds(next() / 100));
            case 7, 8, 9, 10, 11, 12 -> victim.write(new byte[size()]);
            default -> sim.run(Duration.ofNanos(1000L * next()));
        }
    }

    private void misbehave(int deed) {
        switch (deed % 10) {
            case 0 -> peer.control(word());
            case 1 -> peer.control(next() > 128 ? RawRsocket.SHUTDOWN : RawRsocket.DISCONNECT);
            case 2 -> peer.data(position, payload(size()), word());
            case 3 -> peer.data(position + word(), payload(size()), word());
            case 4 -> peer.offer(next() % 5, word(), word(), word(), next());
            case 5 -> peer.offer(++slot % 4, peer.buffer.iova() + word(), peer.buffer.key(), word(), next());
            case 6 ->
                peer.write(peer.peerSlots.address() + next() / 4, peer.peerSlots.key(), payload(next() / 8), word());
            case 7 -> peer.send();
            case 8 -> peer.id.disconnect();
            default -> {
                byte[] payload = payload(size());
                peer.data(position, payload, null);
                position += payload.length;
            }
        }
    }

    private static byte[] payload(int length) {
        byte[] payload = new byte[length];
        Arrays.fill(payload, PEERS_BYTE);
        return payload;
    }

    private int size() {
        return next() << (next() % 10);
    }

    /** Small, at a border, or anything. */
    private int word() {
        int kind = next();
        return switch (kind % 4) {
            case 0 -> size();
            case 1 -> -size();
            case 2 -> (kind >> 2 << 29) | next();
            default -> next() << 24 | next() << 16 | next() << 8 | next();
        };
    }

    private int next() {
        return script.hasRemaining() ? Byte.toUnsignedInt(script.get()) : 0;
    }
}
