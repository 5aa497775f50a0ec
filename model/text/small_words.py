"""English words that carry no topic."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = word_set(
    """a about after all am an and any are as at be been but by can could did do does for from
    get go had has have he he'll her here him his how i i'd i'll i'm i've if in into is it
    it's its just may me much my no not now of off on one or our out over please she she'll
    should so some than that the their them then there these they this to too up us want was
    we we'll we're were what when where which who why will with would you your"""
)
QUESTION_WORDS = word_set(
    """what what's whats when when's where where's wheres which who who's whose why how how's
    can could would will do does did is are am was were should shall has have may"""
)
COMMANDS = word_set(
    """add book bring buy calculate call cancel change check close convert create define delete
    find flip get give help let list lock locate look make move open order pay play put read
    remind remove report reset roll schedule search send set show skip speak start stop
    switch take talk tell text track transfer translate turn update use"""
)
"""Verbs with which requests often start."""
NO_NOUN = (
    r"[^\w\s%/:°#]|a|an|the|and|or|but|so|then|if|when|because|as|to|till?|until|through|from|at|on"
    r"|in|into|for|with|by|before|after|out|back|over|please|pls|thanks|thank|ok|okay|instead|too"
    r"|is|was|would|will|should|works|suits|sounds|i|i'\w+|we|you|it|my|me|that|this|next|last|each"
    r"|every|today|tomorrow|tonight|yesterday|now|onwards?|sharp|\w+day|can|could|how|what|why"
)
"""An expression for a token that shows that no noun follows a number."""
