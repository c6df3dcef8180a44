package io.jrxe.bench.jmh;

import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.bench.traffic.Verb;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.SendRequest;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** One request from its post to its completion: all the work of both ends, on one thread. */
public class PostToPoll extends TwoDevices {
    @Param({"memory", "socket"})
    public String link = "";

    @Param({"WRITE", "READ", "SEND"})
    public Verb verb = Verb.WRITE;

    @Param({"64", "65536"})
    public int size;

    private final SendRequest request = new SendRequest();

    @Setup
    public void connect() {
        connect(link.equals("memory"), DeviceOptions.builder(), verb, size);
        near.aim(request, verb, 0, size);
        far.postReceives(RcEnd.DEPTH);
    }

    @Benchmark
    public void request() {
        near.qp().post(request);
        do {
            // The second poll is the empty one that releases a held ACK.
            for (int received = far.cq().poll(completions);
                    received > 0;
                    received = far.cq().poll(completions)) {
                far.postReceives(received);
            }
        } while (reap() == 0);
    }
}
