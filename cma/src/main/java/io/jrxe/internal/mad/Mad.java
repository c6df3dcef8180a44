package io.jrxe.internal.mad;

import static io.jrxe.internal.mad.Fields.GID_BYTES;
import static io.jrxe.internal.mad.Fields.address;
import static io.jrxe.internal.mad.Fields.bits;
import static io.jrxe.internal.mad.Fields.flag;
import static io.jrxe.internal.mad.Fields.putBits;
import static io.jrxe.internal.mad.Fields.putFlag;
import static io.jrxe.internal.mad.Fields.putGid;
import static io.jrxe.internal.mad.Fields.putU24;
import static io.jrxe.internal.mad.Fields.u16;
import static io.jrxe.internal.mad.Fields.u24;
import static io.jrxe.internal.mad.Fields.u8;

import io.jrxe.internal.mad.CmMessage.CmTimeouts;
import io.jrxe.internal.mad.CmMessage.Drep;
import io.jrxe.internal.mad.CmMessage.Dreq;
import io.jrxe.internal.mad.CmMessage.Ids;
import io.jrxe.internal.mad.CmMessage.Mra;
import io.jrxe.internal.mad.CmMessage.PathRecord;
import io.jrxe.internal.mad.CmMessage.QpParameters;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Rtu;
import io.jrxe.internal.mad.CmMessage.SidrRep;
import io.jrxe.internal.mad.CmMessage.SidrReq;
import io.jrxe.internal.wire.PacketLayout;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * CM messages as management datagrams: a 24-byte header and a 232-byte body, big-endian. Offsets count from the start of
 * the body, as the specification's tables do, and each reader stands beside its writer.
 */
public final class Mad {
    public static final int BYTES = 256;
    public static final int QP_NUMBER = PacketLayout.GSI_QP;
    public static final int Q_KEY = 0x80010000;

    private static final int HEADER_BYTES = 24;
    /** Base version 1, class CM, class version 2, method Send. */
    private static final int PREAMBLE = 0x01_07_02_03;

    private static final int TRANSACTION = 8;
    private static final int ATTRIBUTE = 16;
    private static final int PERMISSIVE_LIDS = 0xFFFF_FFFF;

    private static final int REQ = 0x10;
    private static final int MRA = 0x11;
    private static final int REJ = 0x12;
    private static final int REP = 0x13;
    private static final int RTU = 0x14;
    private static final int DREQ = 0x15;
    private static final int DREP = 0x16;
    private static final int SIDR_REQ = 0x17;
    private static final int SIDR_REP = 0x18;

    private Mad() {}

    /** Reads the buffer's remaining bytes, and returns null unless they are a CM message that RoCE uses. */
    public static @Nullable CmMessage decode(ByteBuffer datagram) {
        ByteBuffer mad = datagram.slice();
        if (mad.remaining() != BYTES || mad.getInt(0) != PREAMBLE) {
            return null;
        }
        ByteBuffer body = mad.slice(HEADER_BYTES, BYTES - HEADER_BYTES);
        Ids both = new Ids(mad.getLong(TRANSACTION), body.getInt(0), body.getInt(4));
        Ids first = new Ids(both.transaction(), both.local(), 0);
        return switch (u16(mad, ATTRIBUTE)) {
            case REQ -> readReq(first, body);
            case MRA -> new Mra(both, bits(body, 8, 6, 2), bits(body, 9, 3, 5));
            case REJ -> readRej(both, body);
            case REP -> readRep(both, body);
            case RTU -> new Rtu(both);
            case DREQ -> new Dreq(both, u24(body, 8));
            case DREP -> new Drep(both);
            case SIDR_REQ -> readSidrReq(first, body);
            case SIDR_REP -> readSidrRep(first.swapped(), body);
            default -> null;
        };
    }

    public static ByteBuffer encode(CmMessage message) {
        ByteBuffer mad = ByteBuffer.allocate(BYTES);
        ByteBuffer body = mad.slice(HEADER_BYTES, BYTES - HEADER_BYTES);
        Ids ids = message.ids();
        body.putInt(0, ids.local()).putInt(4, ids.remote());
        int attribute = writeBody(message, body);
        return mad.putInt(0, PREAMBLE).putLong(TRANSACTION, ids.transaction()).putShort(ATTRIBUTE, (short) attribute);
    }

    /** Returns the attribute id. */
    private static int writeBody(CmMessage message, ByteBuffer body) {
        if (message instanceof Req req) {
            writeReq(req, body);
            return REQ;
        } else if (message instanceof Mra mra) {
            putBits(body, 8, 6, 2, mra.about());
            putBits(body, 9, 3, 5, mra.serviceTimeout());
            return MRA;
        } else if (message instanceof Rej rej) {
            writeRej(rej, body);
            return REJ;
        } else if (message instanceof Rep rep) {
            writeRep(rep, body);
            return REP;
        } else if (message instanceof Dreq dreq) {
            putU24(body, 8, dreq.remoteQpNumber());
            return DREQ;
        } else if (message instanceof SidrReq req) {
            writeSidrReq(req, body);
            return SIDR_REQ;
        } else if (message instanceof SidrRep rep) {
            writeSidrRep(rep, body);
            return SIDR_REP;
        }
        return message instanceof Rtu ? RTU : DREP;
    }

    private static Req readReq(Ids ids, ByteBuffer body) {
        QpParameters qp = new QpParameters(
                u24(body, 32),
                u24(body, 44),
                u8(body, 35),
                u8(body, 39),
                bits(body, 50, 0, 3),
                flag(body, 43, 0),
                flag(body, 51, 3));
        PathRecord path = new PathRecord(
                address(body, 56, GID_BYTES),
                address(body, 72, GID_BYTES),
                bits(body, 50, 4, 4),
                body.getInt(88) >>> 12,
                u8(body, 92),
                u8(body, 93),
                bits(body, 95, 3, 5),
                bits(body, 47, 0, 3));
        return new Req(
                ids,
                body.getLong(8),
                body.getLong(16),
                bits(body, 43, 1, 2),
                u16(body, 48),
                qp,
                path,
                u16(body, 96) != 0,
                new CmTimeouts(bits(body, 43, 3, 5), bits(body, 47, 3, 5), bits(body, 51, 4, 4)),
                body.getInt(28),
                Bytes.read(body, 140, Req.PRIVATE_BYTES));
    }

    private static void writeReq(Req req, ByteBuffer body) {
        body.putLong(8, req.serviceId())
                .putLong(16, req.guid())
                .putInt(28, req.cookie())
                .putShort(48, (short) req.pKey());
        putBits(body, 43, 1, 2, req.transport());

        QpParameters qp = req.qp();
        putU24(body, 32, qp.qpNumber());
        putU24(body, 44, qp.psn());
        body.put(35, (byte) qp.responderResources()).put(39, (byte) qp.initiatorDepth());
        putBits(body, 50, 0, 3, qp.rnrRetryCount());
        putFlag(body, 43, 0, qp.flowControl());
        putFlag(body, 51, 3, qp.sharedReceiveQueue());

        PathRecord path = req.path();
        putGid(body, 56, path.local());
        putGid(body, 72, path.remote());
        putBits(body, 50, 4, 4, path.mtuCode());
        body.putInt(52, PERMISSIVE_LIDS).putInt(88, path.flowLabel() << 12);
        body.put(92, (byte) path.trafficClass()).put(93, (byte) path.hopLimit());
        putBits(body, 95, 3, 5, path.ackTimeout());
        putBits(body, 47, 0, 3, path.retryCount());
        putFlag(body, 96, 0, req.alternatePath());

        putBits(body, 43, 3, 5, req.timeouts().remoteTimeout());
        putBits(body, 47, 3, 5, req.timeouts().localTimeout());
        putBits(body, 51, 4, 4, req.timeouts().maxRetries());
        req.privateData().write(body, 140, Req.PRIVATE_BYTES);
    }

    private static Rej readRej(Ids ids, ByteBuffer body) {
        Bytes info = Bytes.read(body, 12, Math.min(bits(body, 9, 1, 7), Rej.INFO_BYTES));
        return new Rej(ids, bits(body, 8, 6, 2), u16(body, 10), info, Bytes.read(body, 84, Rej.PRIVATE_BYTES));
    }

    private static void writeRej(Rej rej, ByteBuffer body) {
        putBits(body, 8, 6, 2, rej.about());
        putBits(body, 9, 1, 7, rej.info().length());
        body.putShort(10, (short) rej.reason());
        rej.info().write(body, 12, Rej.INFO_BYTES);
        rej.privateData().write(body, 84, Rej.PRIVATE_BYTES);
    }

    private static Rep readRep(Ids ids, ByteBuffer body) {
        QpParameters qp = new QpParameters(
                u24(body, 12),
                u24(body, 20),
                u8(body, 24),
                u8(body, 25),
                bits(body, 27, 5, 3),
                flag(body, 26, 0),
                flag(body, 27, 4));
        return new Rep(ids, body.getLong(28), qp, bits(body, 26, 3, 5), Bytes.read(body, 36, Rep.PRIVATE_BYTES));
    }

    private static void writeRep(Rep rep, ByteBuffer body) {
        QpParameters qp = rep.qp();
        putU24(body, 12, qp.qpNumber());
        putU24(body, 20, qp.psn());
        body.put(24, (byte) qp.responderResources()).put(25, (byte) qp.initiatorDepth());
        putBits(body, 27, 5, 3, qp.rnrRetryCount());
        putFlag(body, 26, 0, qp.flowControl());
        putFlag(body, 27, 4, qp.sharedReceiveQueue());
        putBits(body, 26, 3, 5, rep.ackDelay());
        body.putLong(28, rep.guid());
        rep.privateData().write(body, 36, Rep.PRIVATE_BYTES);
    }

    private static SidrReq readSidrReq(Ids ids, ByteBuffer body) {
        return new SidrReq(ids, body.getLong(8), u16(body, 4), Bytes.read(body, 16, SidrReq.PRIVATE_BYTES));
    }

    private static void writeSidrReq(SidrReq req, ByteBuffer body) {
        body.putShort(4, (short) req.pKey()).putLong(8, req.serviceId());
        req.privateData().write(body, 16, SidrReq.PRIVATE_BYTES);
    }

    private static SidrRep readSidrRep(Ids ids, ByteBuffer body) {
        Bytes privateData = Bytes.read(body, 96, SidrRep.PRIVATE_BYTES);
        return new SidrRep(ids, body.getLong(12), u8(body, 4), u24(body, 8), body.getInt(20), privateData);
    }

    private static void writeSidrRep(SidrRep rep, ByteBuffer body) {
        body.putInt(0, rep.ids().remote()).putInt(4, rep.status() << 24);
        putU24(body, 8, rep.qpNumber());
        body.putLong(12, rep.serviceId()).putInt(20, rep.qKey());
        rep.privateData().write(body, 96, SidrRep.PRIVATE_BYTES);
    }
}
