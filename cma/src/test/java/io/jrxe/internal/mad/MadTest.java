package io.jrxe.internal.mad;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.mad.CmMessage.Dreq;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Request;
import io.jrxe.internal.mad.CmMessage.SidrRep;
import io.jrxe.internal.mad.CmMessage.SidrReq;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.ValueSource;

class MadTest {
    @ParameterizedTest(name = "{index}: {0}")
    @CsvFileSource(resources = "linux-messages.txt", delimiter = ' ')
    void readsWhatLinuxSendsAndWritesItBackExactly(
            String program, InetAddress source, InetAddress destination, String fields, String hex) {
        byte[] datagram = Arrays.copyOf(HexFormat.of().parseHex(hex), Mad.BYTES);

        CmMessage message = Mad.decode(ByteBuffer.wrap(datagram));

        assertThat(Mad.encode(message).array()).isEqualTo(datagram);
        if (message instanceof Request request) {
            CmaHeader header = CmaHeader.parse(request.privateData());
            assertThat(header.source().getAddress()).isEqualTo(source);
            assertThat(header.destination()).isEqualTo(destination);
            assertThat(header.followedBy(request.privateData().from(CmaHeader.BYTES)))
                    .isEqualTo(request.privateData());
        }
        if (message instanceof Req req) {
            assertThat(req.path().local()).isEqualTo(source);
            assertThat(req.path().remote()).isEqualTo(destination);
        }
        if (message instanceof SidrReq req) {
            assertThat(req.serviceId()).isEqualTo(0x0111_0000 + 7174);
        } else if (message instanceof SidrRep rep) {
            assertThat(rep.status()).isZero();
            assertThat(rep.qKey()).isEqualTo(0x01234567);
        } else {
            assertThat(fields(message).mapToObj(Long::toHexString).collect(joining(",")))
                    .as(program)
                    .isEqualTo(fields);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 16})
    void refusesAnotherVersionClassMethodOrAttribute(int offset) {
        ByteBuffer datagram = Mad.encode(new CmMessage.Rtu(new CmMessage.Ids(1, 2, 3)));
        assertThat(Mad.decode(datagram.put(offset, (byte) 9))).isNull();
    }

    @Property(seed = "4791")
    void anyBodyDecodesAndSurvivesARoundTrip(
            @ForAll @Size(Mad.BYTES) byte[] bytes, @ForAll @IntRange(min = 0x10, max = 0x18) int attribute) {
        ByteBuffer datagram = ByteBuffer.wrap(bytes).putInt(0, 0x01070203).putShort(16, (short) attribute);
        CmMessage message = Mad.decode(datagram);
        assertThat(Mad.decode(Mad.encode(message))).isEqualTo(message);
    }

    @Property(seed = "4791", tries = 300)
    void anyOtherLengthIsRefused(@ForAll @IntRange(max = 300) int length) {
        byte[] valid = Mad.encode(new CmMessage.Rtu(new CmMessage.Ids(1, 2, 3))).array();
        assertThat(Mad.decode(ByteBuffer.wrap(Arrays.copyOf(valid, length))) != null)
                .isEqualTo(length == Mad.BYTES);
    }

    private static LongStream fields(CmMessage message) {
        long local = Integer.toUnsignedLong(message.ids().local());
        long remote = Integer.toUnsignedLong(message.ids().remote());
        if (message instanceof Req req) {
            return LongStream.of(
                    local,
                    req.serviceId(),
                    req.guid(),
                    req.qp().qpNumber(),
                    req.qp().psn(),
                    req.qp().responderResources(),
                    req.qp().initiatorDepth(),
                    req.qp().rnrRetryCount(),
                    req.path().retryCount(),
                    req.path().mtuCode(),
                    req.path().flowLabel() >> 8, // tshark shows only 12 of its 20 bits
                    req.path().hopLimit(),
                    req.path().ackTimeout(),
                    req.timeouts().remoteTimeout(),
                    req.timeouts().localTimeout(),
                    req.timeouts().maxRetries(),
                    CmaHeader.parse(req.privateData()).source().getPort());
        } else if (message instanceof Rep rep) {
            return LongStream.of(
                    local,
                    remote,
                    rep.guid(),
                    rep.qp().qpNumber(),
                    rep.qp().psn(),
                    rep.qp().responderResources(),
                    rep.qp().initiatorDepth(),
                    rep.qp().rnrRetryCount(),
                    rep.ackDelay());
        } else if (message instanceof Rej rej) {
            return LongStream.of(local, remote, rej.about(), rej.reason());
        } else if (message instanceof Dreq dreq) {
            return LongStream.of(local, remote, dreq.remoteQpNumber());
        }
        return LongStream.of(local, remote);
    }
}
