package io.jrxe.cma;

import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class MessagePropertyTest {
    @Property(seed = "4791", tries = 200)
    void noSequenceOfMessagesHarmsAnHonestConnectionOrLeavesState(@ForAll long seed) throws InterruptedException {
        byte[] script = new byte[512];
        new Random(seed).nextBytes(script);
        Ordeal.run(script);
    }
}
