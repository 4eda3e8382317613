// Lists the blocks that `\p{InName}` can name, which JavaScript does not know. Run it with Java 17:
// java scripts/UnicodeBlocks.java > src/functions/string/java-pattern/unicode-blocks.ts

import java.lang.Character.UnicodeBlock;
import java.util.*;

public class UnicodeBlocks {
  /** Java's constants for these blocks keep names that Unicode has since changed, and patterns may use either. */
  static final Map<String, String> NEWER_NAMES = Map.of(
      "GREEK", "GREEKANDCOPTIC",
      "CYRILLICSUPPLEMENTARY", "CYRILLICSUPPLEMENT",
      "COMBININGMARKSFORSYMBOLS", "COMBININGDIACRITICALMARKSFORSYMBOLS");

  public static void main(String[] args) {
    System.out.println("// Written by scripts/UnicodeBlocks.java, from the Unicode Character Database in Java 17.\n");
    System.out.println("/** Each line has a block's first and last code point, and then its names. */");
    System.out.println("export const UNICODE_BLOCKS = `");
    for (int first = 0, last; first <= Character.MAX_CODE_POINT; first = last + 1) {
      var block = UnicodeBlock.of(first);
      last = first;
      while (last < Character.MAX_CODE_POINT && UnicodeBlock.of(last + 1) == block) last++;
      if (block == null) continue;
      String name = block.toString().replace("_", "");
      System.out.println(String.format("%x %x %s %s", first, last, name, NEWER_NAMES.getOrDefault(name, "")).trim());
    }
    System.out.println("`;");
  }
}
