"""English abbreviations, units, symbols and noises. Readings are separated by `|`, likeliest first."""


def _table(rows: str) -> dict[str, list[str]]:
    pairs = (row.split(":") for row in rows.split(","))
    return {key: readings.strip().split("|") for keys, readings in pairs for key in keys.split()}


MONTHS = "january february march april may june july august september october november december".split()

# No English word is spelled like these, so they need no full stop.
ABBREVIATIONS = _table("""
    mr: mister, mrs: missus, ms: miz, dr: doctor|drive, drs: doctors, st: saint|street, mt: mount, ft: feet|fort|foot,
    jr jnr: junior, sr snr: senior, capt: captain, lt lieut: lieutenant, sgt: sergeant, cpl: corporal, pvt: private,
    cmdr: commander, supt: superintendent, mme: madame, mlle: mademoiselle, esq: esquire, rd: road, blvd: boulevard,
    hwy: highway, sq: square, ltd: limited, bros: brothers, dept: department, govt: government, assn: association,
    etc: et cetera, vs: versus, approx: approximately, viz: namely, cf: compare, pp: pages,
    feb: february, apr: april, aug: august, sept: september, oct: october, nov: november, tues: tuesday,
    thurs: thursday, fri: friday
""")
# These may be ordinary words at the end of a sentence.
TITLES = _table("""
    prof: professor, rev: reverend, gen: general, col: colonel, maj: major, adm: admiral, gov: governor, sen: senator,
    rep: representative, pres: president, hon: honorable, fr: father, rt: right
""")
AFTER_NAMES = _table("co: company|county, corp: corporation, inc: incorporated, ave: avenue, univ: university")
BESIDE_NUMBERS = _table("""
    no: number, nos: numbers, vol: volume, vols: volumes, fig: figure, ch chap: chapter, p: page, art: article,
    sec: section, op: opus, apt: apartment, ext: extension, tel: telephone, c ca: circa, est: established,
    jan: january, mar: march, jun: june, jul: july, sep: september, dec: december,
    mon: monday, tue: tuesday, wed: wednesday, thu: thursday, sat: saturday, sun: sunday
""")
PHRASES = _table("""
    e.g: for example, i.e: that is, v: versus, w/o: without, n/a: not applicable, c/o: care of, &c: et cetera
""")

# The singular, then the plural if it is not the singular with an s.
UNITS = _table("""
    km: kilometer, m: meter, cm: centimeter, mm: millimeter, mi: mile, yd yds: yard, ft: foot|feet, in: inch|inches,
    kg: kilogram, g: gram, mg: milligram, lb lbs: pound, oz: ounce, l: liter, ml: milliliter, gal: gallon,
    tsp: teaspoon, tbsp: tablespoon, h hr hrs: hour, min mins: minute, s sec secs: second, ms: millisecond,
    yr yrs: year, mph: mile per hour|miles per hour, km/h kph: kilometer per hour|kilometers per hour,
    m/s: meter per second|meters per second, m² m2: square meter, km² km2: square kilometer, m³: cubic meter,
    hz: hertz|hertz, khz: kilohertz|kilohertz, mhz: megahertz|megahertz, ghz: gigahertz|gigahertz, db: decibel,
    kb: kilobyte, mb: megabyte, gb: gigabyte, tb: terabyte, v: volt, w: watt, kw: kilowatt, mw: megawatt,
    kwh: kilowatt hour, °: degree, °c: degree celsius|degrees celsius, °f: degree fahrenheit|degrees fahrenheit,
    % pc pct: percent|percent, p: penny|pence, ¢: cent
""")
SCALES = _table("""
    k thousand: thousand, m mn million: million, b bn billion: billion, tn trillion: trillion, hundred: hundred
""")
# One, many, one hundredth, many hundredths.
CURRENCIES = _table("""
    $: dollar|dollars|cent|cents, £: pound|pounds|penny|pence, €: euro|euros|cent|cents, ¥: yen|yen|sen|sen,
    ₹: rupee|rupees|paisa|paise
""")
SYMBOLS = _table("""
    &: and, +: plus, @: at, =: equals|is, %: percent, #: number|hash|hashtag|sharp, °: degrees, ×: times|by,
    ÷: divided by, ±: plus or minus, −: minus, §: section, ©: copyright, ¢: cents
""") | {sign: names[1::-1] for sign, names in CURRENCIES.items()}

# Words after which a Roman numeral is a plain number, and names after which even I, V and X are ordinals.
HEADINGS = frozenset(
    "chapter part book volume vol act scene section article appendix canto psalm war phase stage type class grade "
    "title table figure plate level episode mark bowl".split()
)
MONARCHS = frozenset(
    "alexander alfonso catherine charles constantine edward elizabeth ferdinand francis frederick george gregory henry "
    "james john leo louis mary napoleon nicholas paul peter philip pius richard wilhelm william".split()
)

# What to look up in a dictionary that lacks a word of an expansion.
RESPELLINGS = _table("""
    nought: naught, missus: mrs|mrs., miz: ms|ms., percent: per cent, honorable: honourable, a.: ay|eh,
    meter: metre, meters: metres, liter: litre, liters: litres, kilometer: kilometre, kilometers: kilometres
""")

# The words in which transcribers describe sounds. Without these, text in round or angle brackets is speech.
NOISES = frozenset(
    "unk noise noises spoken vocnoise background laugh laughs laughing laughter chuckle chuckles giggles cough coughs "
    "coughing breath breathes inhales exhales sigh sighs sniff sniffs sneezes gasps groans yawns crying sobs clears "
    "throat lip smack lipsmack music applause cheering beep bleep inaudible unintelligible indistinct indiscernible "
    "unclear crosstalk cutoff hes hesitation foreign xxx ns br lg cg ls".split()
)
