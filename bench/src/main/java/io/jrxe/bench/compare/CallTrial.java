package io.jrxe.bench.compare;

import io.jrxe.bench.calls.Client;
import io.jrxe.bench.calls.Library;
import io.jrxe.bench.calls.Load;
import io.jrxe.bench.calls.Server;
import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Machine;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Trial;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** A load on one library, between two fresh JVMs with default flags. */
record CallTrial(Library library, Load load, Setting setting, double warmUpSeconds, int seconds) implements Trial {
    @Override
    public Map<Metric, Double> run() throws InterruptedException {
        List<Child> neighbours = setting.startNeighbours();
        try (Child server = start(setting, Server.class, library, load)) {
            server.await(Server.READY);
            return call(server);
        } finally {
            neighbours.forEach(Child::close);
        }
    }

    private Map<Metric, Double> call(Child server) throws InterruptedException {
        long warmUpMs = Math.round(warmUpSeconds * 1000);
        try (Child client = start(setting, Client.class, library, load, warmUpMs, seconds * 1000L, server.pid())) {
            Map<Metric, Double> figures = new EnumMap<>(Metric.class);
            for (Metric metric : Client.FIGURES) {
                figures.put(metric, Double.valueOf(client.await(metric.name())));
            }
            return figures;
        } catch (RunFailure e) {
            throw new RunFailure(e.getMessage() + "\n    and its server said " + server.transcript());
        }
    }

    /** On the command's one jar, since a search of this module's many would slow a cold start. */
    static Child start(Setting setting, Class<?> main, Object... arguments) {
        String classPath = Machine.root().resolve("tools/target/jrxe.jar") + ":"
                + Machine.root().resolve("bench/target/classes");
        return setting.start(Child.plainJava(List.of(), classPath, main, arguments));
    }
}
