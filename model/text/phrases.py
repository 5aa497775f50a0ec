"""The words and phrases of courtesy. A language model wrote them for this project.

Each pattern is matched against a clause's words, in lower case and joined by single spaces.
"""

import re


def _any_of(phrases: str) -> re.Pattern[str]:
    """Phrases are regular expressions, separated by commas. A line break stands for nothing."""
    joined = "".join(line.strip() for line in phrases.splitlines())
    return re.compile(rf"(?:{'|'.join(phrase.strip() for phrase in joined.split(','))})\b")


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


GREETING = _any_of("""
    hi+, hel+o+, he+y+a?, hiya, hai, hlo, howdy, yo, greetings, dear(est)?, respected, attn,
    esteemed, salutations, (warm|warmest|season's) greetings, top of the morning,
    (sirs?|madam|ma'?am|team|guys|folks|everyone|colleagues)$,
    (a )?(very )?(good|gud) ?(morning|afternoon|evening|day), g'day,
    to (the |your )?(\\w+ )?(\\w+ )?(team|staff|department|desk|manager|support),
    (morning|afternoon|evening)(?= (all|team|everyone|folks|guys|there)$|$),
    to whom(soever)? (it|this) may concern, namaste, salaam, hola, bonjour, bonsoir, hallo, ciao,
    guten (morgen|tag|abend), sehr geehrter?, buenos d[ií]as, buenas tardes""")
ADDRESSEES = _words("""
    there again all everyone everybody folks guys friend friends mate buddy bro dear team sir sirs
    madam madame mam ma'am maam mr mrs ms dr or and to the you support customer customers service
    services care help helpdesk desk staff bot assistant agent colleagues people""")

SIGN_OFF = _any_of("""
    ((ok|okay|many|much|big|with|and|my|best|kind|kindest|warm|warmest|very|sincere) )*
    (thanks?( you| u)?|thankyou|thanx|thnx|thx|tnx|tnks|tks|ty|tia|thanking you|regards?|rgds|
    wishes),
    cheers, (yours )?(very )?(sincerely|faithfully|truly|respectfully|cordially|gratefully),
    warmly, (good ?)?bye+, all the (very )?best, take care, stay safe, (see|talk to) you soon,
    (talk|speak|chat) (soon|later), (much|greatly) (appreciated|obliged),
    with (gratitude|appreciation), (best|yours|kindly|br|ta|love|warmest|later|peace|signed)$,
    (stay|be|keep) well$, god bless, until next time, \\w+ (regards|yours)$,
    ta (very )?much, all best, danke, vielen dank, mit freundlichen gr\\w+,
    (viele|liebe|beste) gr\\w+, merci, cordialement, gracias, saludos, atentamente""")

GOOD_WISH = _any_of("""
    (i |we )?(do |really )?(hope|hoping|trust) (that )?
    (you're|you (are|had|have|all|guys|and)|your (day|week)|all|all's|everything|everyone|things|
    this (\\w+ )?(finds|reaches)|the team),
    (have|wishing you) an? (\\w+ )?(\\w+ )(\\w*day|week|weekend|evening|afternoon|night|one),
    happy (monday|tuesday|wednesday|thursday|friday|weekend|holidays|new year),
    enjoy (your|the rest), enjoy the (\\w+ )?(day|weekend|holidays?),
    wishing you, keep up the (\\w+ )work""")

PLEASANTRY = _any_of("""
    (i |we )?(hope|hoping) (you|to hear|for),
    how (are|r) (you|u|things), how's (it going|everything|your day),
    how (has|is|was) your (day|week|weekend),
    (i'm |i am |so |very )*(sorry|apologies) (to (bother|trouble|disturb)|for|in advance),
    (sorry|apologies|excuse me|pardon me)$,
    (i'm |i am |i |we )?look(ing)? forward, (i )?await(ing)? your,
    (i |we )?(would |really |do |greatly )*appreciate (it|your|any|the|all),
    i'd appreciate (it|your|any),
    (any|your) (help|assistance|advice), (i'm |i am )?grateful for,
    (i have |i've got |just )?(a |one )?(quick|small) (question|query|one),
    (please )?(advise|let me know|get back to me), no (rush|hurry), take your time,
    first (of all|off)$, long time no (see|speak)""")

FOOTER = _any_of("""
    sent (from|via|with|using) (my |a |an |the )?(\\w+ )?(\\w+ )?
    (i?phone|ipad|android|mobile|smartphone|samsung|galaxy|pixel|huawei|blackberry|tablet|
    device|outlook|\\w*mail|windows|ios),
    get outlook for, (please )?(excuse|pardon|forgive) (any |the |my )?(typos|brevity),
    please consider the environment, confidentiality notice, disclaimer$,
    (the (information|contents?) (\\w+ )?(in|of) )?this (e ?mail|message|communication) .*
    (confidential|privileged|intended (only|solely|for))""")

POLITE_WORDS = ADDRESSEES | _words("""
    a about advance advice ahead am an any anticipation anyway appreciate appreciated are as
    assistance at attention awesome be been being best bother bothering brilliant bunch can
    consideration convenience cool cooperation day doing done earliest email enjoying evening
    excellent fantastic far find finds fine for from going good got great greatly had has have
    having health hear hearing helped helpful helping here i i'm in inconvenience into is it it's
    keeping kind kindly later letter looking lot lovely mail matter me message million morning most
    much my nice no note now of oh ok okay on once patience perfect please possible prompt quick
    reading really regards reply response safe see so soon sorry such taking thank thanks that
    that's things this time today too trouble u understanding up us very was we week weekend well
    tons ton heaps loads what's will with wonderful would yes you're your yours""")
"""Words that say nothing of what is asked for."""

LETTER_WORDS = POLITE_WORDS | _words("""
    able above accept additional advise after afternoon again ago already also always amazing
    another answer answered anyone anything apologies apologise apologize appreciation asap ask
    asked asking assist assisting await awaiting back because before beforehand below big bit
    both brief but by came care chat clarify clear come coming contact contacted contacting
    continued conversation correct could couple days dear detail details did do does don't drop
    earlier easy effort efforts else end enjoy enquire enquiry ever every everything excuse fan
    fast feel few first follow following forgive forward free friday further get getting give
    glad goes grateful guidance guide hand happy hello hesitate hi hope hoped hopefully hoping
    how huge i'd i'll i've idea if important info information inquire inquiry interrupt
    invaluable issue just keep kindness know last late let like line little long look love loyal
    made make makes many may maybe mean means messaging might mind minute moment monday more
    must need needful never new night not notes okay one only opportunity or other out over
    pardon person place pleased pleasure point pointers possibly previous promptly put query
    question questions quickly quite rather reach reaching read received recent regard regarding
    replying request requests resolve resolved respond responding response rest revert right
    sense she short should silly since sincerely small some someone something sort sorting speak
    speaking speedy spirits start still suggestions super supporting sure swift take talk
    talking team tell than them then there these they thing think thought thoughts through to
    touch treating truly trust trying unclear update urgent user valuable wait waiting want
    wanted way we'd we're welcome were what whatever when whenever which while who whole wish
    wishes wishing wonder wondering work write writing years yesterday yet you've""")
"""With these too, a clause speaks of the letter itself, and not of its subject."""

REQUEST_WORDS = _words("""
    i i'm i've i'd im my me please pls plz can can't cannot could how what what's where when why
    which who but also need want not don't didn't ps urgent""")
"""Words that a request is likely to have, and a signature is not."""

OPENING_WORDS = REQUEST_WORDS | _words("""
    we our is are am do does did will would should may has have any there's it it's this the a an
    just kindly looking add book call cancel change check find get give help order pay play put
    remind remove return send set show start stop tell track transfer turn wake""")
"""Words that a request is likely to start with."""

COURTEOUS = re.compile(
    r"\b(?:hop(?:e|ing)|trust|wish(?:es|ing)|appreciat|apolog|sorry|pardon|forgive|excuse|thank"
    r"|grateful|gratitude|regards|greeting|bless|bother|disturb|look(?:ing)? forward|await"
    r"|typos|typed|brevity|pleasure|obliged|in advance)"
)
"""Stems that hint at courtesy, wherever they are in a clause."""

INTRODUCTION = re.compile(r"(?:my name is|my name's|this is|i am|i'm|it's) (?=\w)")

PLAIN_SIGN_OFF = re.compile(
    r"(?:(?:many|best|kind|warm) )?(?:thanks|thank you|thx|regards|cheers|sincerely)\b"
)
"""Those that are taken for a sign-off even in lower case, and with no mark before them."""

QUESTION_WORDS = _words("how what when where which who why")

THANKS_WORDS = _words("thanks thank appreciate appreciated regards")

WANTING_WORDS = _words("need want like please pls plz can could would will not don't didn't")

MINOR_WORDS = _words("of and at the for de van von from in to is")
"""Words that a name or a job title leaves in lower case."""
