package io.jrxe.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class ConcurrentIntMapTest {
    @Test
    void itAgreesWithAHashMap() {
        SplittableRandom random = new SplittableRandom(1);
        ConcurrentIntMap<Integer> map = new ConcurrentIntMap<>();
        Map<Integer, Integer> model = new HashMap<>();
        for (int step = 0; step < 20_000; step++) {
            int key = random.nextInt(1000) << (8 * random.nextInt(4));
            assertThat(map.get(key)).isEqualTo(model.get(key));
            if (model.remove(key) != null) {
                map.remove(key);
            } else {
                map.put(key, step);
                model.put(key, step);
            }
        }
        assertThat(map.values()).hasSize(map.size()).containsExactlyInAnyOrderElementsOf(model.values());
    }
}
