package io.jrxe;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.internal.Internals;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.eventfile.UcmaInternals;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Signal;
import io.jrxe.internal.runtime.SystemScheduler;
import io.jrxe.internal.runtime.WorkQueue;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import java.net.DatagramSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The layers of docs/architecture.md, over the four library modules. */
class ArchitectureTest {
    /** From the bottom up. A package may use only those before it, and the API's value types. */
    private static final List<String> LAYERS = List.of(
            // rxe-core
            "internal",
            "internal.jfr",
            "internal.lockdep",
            "internal.runtime",
            "internal.wire",
            "internal.host",
            "internal.memory",
            "internal.queue",
            "internal.spi",
            "internal.transport.io",
            "internal.transport.congestion",
            "internal.transport.qp",
            "internal.transport.rc",
            "internal.transport.unreliable",
            "internal.transport",
            "internal.link",
            "internal.link.epoll",
            "internal.link.nio",
            "internal.capture",
            "internal.jmx",
            "internal.lane",
            "internal.device",
            "internal.sim",
            "lockdep",
            "verbs",
            "sim",
            // cma
            "internal.mad",
            "internal.cm",
            "internal.cma",
            "cma",
            "internal.connection",
            // netty-channel
            "internal.rsocket",
            "internal.channel",
            "netty",
            // ucma
            "internal.eventfile",
            "internal.endpoint",
            "ucma");

    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.jrxe");

    @Test
    void noPackageUsesALaterOne() {
        assertThat(LIBRARY.stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(ArchitectureTest::pointsUp))
                .isEmpty();
    }

    @Test
    void eachPackageIsALayerAndSaysItsJob() {
        assertThat(LIBRARY.stream().map(ArchitectureTest::layerName).distinct())
                .containsExactlyInAnyOrderElementsOf(LAYERS);
        assertThat(LAYERS)
                .allSatisfy(layer -> assertThat(List.of("rxe-core", "cma", "netty-channel", "ucma"))
                        .anyMatch(module -> Files.exists(Path.of(
                                "..", module, "src/main/java/io/jrxe", layer.replace('.', '/'), "package-info.java"))));
    }

    @Test
    void theExportedPackagesHideNoClass() {
        classes()
                .that()
                .resideOutsideOfPackage("..internal..")
                .and()
                .areTopLevelClasses()
                .and()
                .doNotHaveSimpleName("package-info")
                .should()
                .bePublic()
                .check(LIBRARY);
    }

    @Test
    void onlyTheLinksAndTheChannelTouchNettysTransport() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal.link..", "..internal.channel", "io.jrxe.netty")
                .and()
                .doNotHaveSimpleName("SocketErrors")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.netty.channel..")
                .check(LIBRARY);
    }

    @Test
    void theProtocolsHaveNoSocketThreadOrClock() {
        noClasses()
                .that()
                .resideInAnyPackage("..wire", "..transport..", "..internal.mad", "..internal.cm")
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                                "java.nio.channels..",
                                "java.util.concurrent..",
                                "..internal.link..",
                                "..internal.lockdep")
                        .and(describe("not TimeUnit", type -> !type.isEquivalentTo(TimeUnit.class)))
                        .or(belongToAnyOf(
                                DatagramSocket.class,
                                Thread.class,
                                Clock.class,
                                Instant.class,
                                Signal.class,
                                SystemScheduler.class,
                                WorkQueue.class))
                        .or(describe("a Scheduler", type -> type.isEquivalentTo(Scheduler.class))))
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(LIBRARY);
    }

    @Test
    void onlyNettyIsReachedByReflection() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..link.epoll")
                .should()
                .callMethodWhere(describe(
                        "opens a private member", call -> call.getName().matches("setAccessible|privateLookupIn")))
                .check(LIBRARY);
    }

    /** Exported names are frozen, so two of them may be alike. */
    @Test
    void oneNameMeansOneThing() {
        assertThat(LIBRARY.stream()
                        .filter(type -> !type.isAnonymousClass()
                                && !type.getSimpleName().matches("package-info|"))
                        .collect(Collectors.groupingBy(JavaClass::getSimpleName))
                        .values())
                .filteredOn(alike -> alike.size() > 1
                        && alike.stream().anyMatch(type -> layerName(type).startsWith("internal")))
                .isEmpty();
    }

    private static boolean pointsUp(Dependency dependency) {
        JavaClass target = dependency.getTargetClass().getBaseComponentType();
        boolean namesHandles = belongToAnyOf(Internals.class, CmInternals.class, UcmaInternals.class)
                .test(dependency.getOriginClass());
        return !namesHandles
                && target.getPackageName().startsWith("io.jrxe")
                && rank(target) > rank(dependency.getOriginClass());
    }

    /** The API's value types lie at the bottom of their module, above only what checks or holds their fields. */
    private static double rank(JavaClass type) {
        String layer = layerName(type);
        boolean value = !layer.startsWith("internal")
                && (type.isEnum()
                        || belongToAnyOf(RdmaException.class, DeviceOptions.class, ConnectParameters.class)
                                .test(type));
        return value ? LAYERS.indexOf(layer.equals("cma") ? "internal.mad" : "internal") + 0.5 : LAYERS.indexOf(layer);
    }

    private static String layerName(JavaClass type) {
        return type.getPackageName().substring("io.jrxe.".length());
    }
}
