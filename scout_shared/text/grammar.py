"""Function words by class: determiners, pronouns, negators, hedges and so on. English, with a few other languages."""

from scout_shared.text.words import STOP_WORDS, word_set

DETERMINERS = word_set("a an the this that these those its his her their our your my each any some such")
_FOREIGN_PRONOUNS = word_set("er sie elle ils elles ella ellos он она оно они")
PRONOUNS = word_set("he she it they we i him them his her its their this these those") | _FOREIGN_PRONOUNS
BE = word_set("am is are was were be been being get gets got")
AUXILIARIES = BE | word_set("has have had do does did will would shall should must can could may might")
PREPOSITIONS = word_set("of to from in into on onto at by for with than as over under about against between per")
DIRECTIONS = word_set("by from up down over under")  # function words that can reverse a statement

CLAUSE_OPENERS = word_set(
    """and but while whereas although though because which who whom whose where when if unless until since so thus
    however yet despite und aber et mais pero"""
)

NEGATORS = word_set(
    """not no never none neither nor nobody nothing nowhere cannot
    nicht kein keine keinen keinem keiner nie niemals pas jamais aucun aucune nunca jamas ningun ninguna nao non niet
    geen nooit inte ikke aldrig не нет никогда δεν لا لم لن ليس לא नहीं degil khong tidak"""
)
# These deny what follows them, but not the clause as a whole: "it left without a pilot" still says that it left.
EXCLUDERS = word_set(
    """without except excluding unable deny denies denied denying lack lacks lacked lacking avoid avoids avoided
    avoiding failed refused untrue ohne sans"""
)
UNSPACED_NEGATION = r"ません|なかった|ない|않|없|ไม่|[不没沒未](?![过過仅僅但同断斷少来來])"

HEDGES = word_set(
    """may might could possibly perhaps maybe probably likely unlikely potentially possible allegedly reportedly
    supposedly apparently rumored rumoured suggest suggests suspected alleged considering plans associated linked"""
)
# Weak hedges: they do not make a source tentative, but in a claim they preserve a source's hedge.
SOFTENERS = word_set(
    """can would should sometimes often suggested suggesting potential risk chance plan plans planned planning expected
    believe believes believed claim claims claimed if whether possibility uncertain unclear accused allegations consider
    when or try"""
)

FUNCTION_WORDS = (
    STOP_WORDS
    | AUXILIARIES
    | PREPOSITIONS
    | CLAUSE_OPENERS
    | NEGATORS
    | _FOREIGN_PRONOUNS
    | word_set(
        """additionally furthermore moreover therefore thus hence overall finally lastly next meanwhile indeed actually
        just still even already again out up off down around approximately roughly nearly almost within via whether
        using including include includes included like other another various several well own etc us them yes total
        somebody someone something anybody anyone anything without instead rather currently now
        der die das den dem des ein eine einen einem einer ist sind wird wurde wurden hat haben von mit im zu auf fur
        le la les un une du de est sont ete dans par au aux ne el los las una es fue en por del il di che het een"""
    )
) - {"before", "after"}

# Nouns that stand for something already named, as a pronoun does.
STAND_INS = word_set(
    """company firm business group organisation organization agency team club city town country state man woman person
    people author study report project product device system tool library language drug treatment vessel ship boat
    building film book series show band game service program programme school university species former latter"""
)

# Words about the answer or its sources, which state no fact.
DISCOURSE = word_set(
    """passage passages article articles text context source sources evidence document documents excerpt summary answer
    question information based according given provided provide provides mention mentions mentioned stated states
    describes described discusses highlights notes noted note explains following follow follows step steps brief briefly
    conclusion sure certainly summarize summarized summarise overview key main points findings facts details words
    explicitly specifically specific instructions unable additional detailed news hope helps help let know please found
    short less below"""
)
LEAD_IN_WORDS = DISCOURSE | word_set(
    """thank thanks feel free ask need want more further questions else assistance references say says show shows above
    available relevant"""
)
CONDITIONS = word_set("if unless provided assuming")
SWEEPING = word_set("all any each every always never only regardless entirely solely")
