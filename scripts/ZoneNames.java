// Writes src/core/zone-name-tables.ts from what java.time prints and reads, since Spark's names of zones are Java's
// and Intl has others. Run it with Java 17: java scripts/ZoneNames.java > src/core/zone-name-tables.ts

import java.time.*;
import java.time.format.*;
import java.util.*;

public class ZoneNames {
  /** The zone that Spark's parser takes `name` for, or null. */
  static String zoneReadFrom(String name, String pattern) {
    var parser = new DateTimeFormatterBuilder().parseCaseInsensitive().appendPattern(pattern).toFormatter(Locale.US);
    try {
      return ZoneId.from(parser.parse(name)).getId();
    } catch (DateTimeException unreadable) {
      return null;
    }
  }

  /** The names of standard time, of daylight time and of either, each short and then long. */
  static List<String> namesOf(String id) {
    var zone = TimeZone.getTimeZone(id);
    var names = new ArrayList<String>();
    for (boolean isDaylight : List.of(false, true))
      for (int style : List.of(TimeZone.SHORT, TimeZone.LONG))
        names.add(zone.getDisplayName(isDaylight, style, Locale.US));
    for (var style : List.of(TextStyle.SHORT, TextStyle.FULL)) names.add(ZoneId.of(id).getDisplayName(style, Locale.US));
    return names;
  }

  static void printTable(String name, String doc, Map<String, Set<String>> rows) {
    System.out.printf("%n/** %s */%nexport const %s = `%n", doc, name);
    rows.forEach((key, values) -> System.out.println(key + "=" + String.join("|", values)));
    System.out.println("`;");
  }

  public static void main(String[] args) {
    var zonesByNames = new TreeMap<String, Set<String>>();
    var shortNames = new TreeMap<String, Set<String>>();
    var longNames = new TreeMap<String, Set<String>>();
    for (String id : new TreeSet<>(ZoneId.getAvailableZoneIds())) {
      if (id.startsWith("SystemV/")) continue;
      var names = namesOf(id);
      zonesByNames.computeIfAbsent(String.join("|", names), key -> new TreeSet<>()).add(id);
      for (int i = 0; i < names.size(); i++) {
        String name = names.get(i);
        boolean isShort = i % 2 == 0;
        String zone = name.matches("GMT[+-].*") ? null : zoneReadFrom(name, isShort ? "z" : "zzzz");
        if (zone != null) (isShort ? shortNames : longNames).computeIfAbsent(zone, key -> new TreeSet<>()).add(name);
      }
    }
    System.out.println("// Written by scripts/ZoneNames.java. The names are Java 17's, which come from Unicode CLDR and the tz database.");
    printTable("ZONES_BY_NAMES", "Six names, then the zones that have them: standard, daylight and generic, each short and long.", zonesByNames);
    printTable("SHORT_NAMES_BY_ZONE", "A zone, then the names that `z` reads as it.", shortNames);
    printTable("LONG_NAMES_BY_ZONE", "A zone, then the names that `zzzz` reads as it.", longNames);
  }
}
