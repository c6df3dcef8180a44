package io.jrxe.internal.link.epoll;

import static io.jrxe.testing.Side.ip;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.SendRequest;
import io.netty.channel.unix.Errors.NativeIoException;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The refusals of kernels that this machine does not run. */
@EnabledOnOs(OS.LINUX)
class BatchLimitTest extends Simulation {
    private static final int EIO = 5, EINVAL = 22, EMSGSIZE = 90;
    private static final UdpAddress TO = UdpAddress.of(PEER);

    private final BatchLimit limit = new BatchLimit(true, to -> 1500);

    @BeforeAll
    static void loadNettysErrors() {
        EpollSupport.require();
    }

    /** The kernel takes 64 segments, less the header bytes that it counts against them. */
    @ParameterizedTest
    @CsvSource({
        "10.0.0., 0, 64, 64",
        "10.0.0., 28, 64, 63",
        "2001:db8::, 48, 64, 63",
        "10.0.0., 28, 4, 62",
        "2001:db8::, 48, 0, 61"
    })
    void anOlderKernelGetsAllThatItTakesAndNoPacketIsLost(String prefix, int counted, int payload, int settled) {
        a = new Side(device(prefix + 1, link -> onOlderKernel(link, counted)), QpType.UC);
        b = new Side(device(prefix + 2), QpType.UC);
        Side.connect(a, b, setup);
        for (int i = 0; i < 128; i++) {
            b.receive(payload);
        }

        a.post(Stream.generate(() -> a.request(payload)).limit(128).toArray(SendRequest[]::new));
        for (int i = 0; i < 128; i++) {
            b.next().check();
        }

        assertThat(limit.maxSegments(TO)).isEqualTo(settled);
        assertThat(a.count(Counter.SEND_ERR)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {EINVAL, EMSGSIZE})
    void segmentsOverTheMtuAreNamedAndLowerNoLimit(int errno) {
        assertThat(limit.refused(error(errno), 15 * 4112, 4112, TO))
                .hasMessageContainingAll("4140 bytes", "MTU of 1500", "at most 1024");
        assertThat(limit.maxSegments(TO)).isEqualTo(128);
    }

    @Test
    void aRouteThatCannotSegmentEndsBatchingOnItAlone() {
        limit.refused(error(EIO), 200, 100, TO);
        assertThat(limit.maxSegments(TO)).isOne();
        assertThat(limit.maxSegments(new UdpAddress(ip("10.0.0.10"), TO.port())))
                .isEqualTo(128);
    }

    @Test
    void anotherCauseIsPassedOn() {
        IOException failure = error(EINVAL);
        assertThat(limit.refused(failure, 6300, 100, new UdpAddress(ip("2001:db8::1"), 1)))
                .isSameAs(failure);
        assertThat(limit.maxSegments(TO)).isEqualTo(128);
    }

    private Link onOlderKernel(Link link, int counted) {
        return altered(link, (method, arguments, call) -> {
            if (method.equals("send") && (int) arguments[1] + counted > 64 * (int) arguments[2]) {
                UdpAddress to = ((AddressVector) arguments[3]).destination();
                throw limit.refused(error(EINVAL), (int) arguments[1], (int) arguments[2], to);
            }
            return method.equals("maxSegments") ? limit.maxSegments(TO) : call.call();
        });
    }

    private static IOException error(int errno) {
        return new NativeIoException("sendto", -errno);
    }
}
