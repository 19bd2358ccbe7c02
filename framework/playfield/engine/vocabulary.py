"""Which texts `--anonymise` may keep. A name cannot be told by its looks, so only what is on these lists is kept."""

import re
from functools import lru_cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


EVENT_KINDS = _words("death kill pickup score capture plant defuse round_end")

# `by`, `from`, `with` and their like are missing on purpose: what follows them is a name, even if it is a word here.
_OF_PLAY = _words("""
    ability achievement alive ammo armor armour arrow assist attack begin bomb bombed bombsite boss bot bought bullet
    buy capture chat checkpoint chest close coin collect collected complete completed connect craft crouch damage dash
    dead death deaths defeat defuse defused die died disconnect door drop drown drowned eliminated end enemy enter equip
    exit exploded explosion fail failed fall falling finish fire flag frag goal grenade gun headshot heal health hit
    hurt idle interact item join jump key kill killed kills knife leave level loot lose match melee mine move none npc
    objective open out pause pick pickup pistol pit plant planted potion purchase quest quit ran reload respawn resume
    revive rifle round save saved score sell shield shoot shot sniper spawn spike spikes sprint start suicide sword
    target teleport trap trigger turret tutorial unknown up upgrade use victory void water wave weapon win world
""")
_OF_SESSIONS = _words("""
    abandon abandoned app application attacked client closed damaged dealt disconnected ended escape escaped exited
    extract extracted extraction finished leaves left log logged logoff logout mission monster over rage ragequit run
    stage stop stopped taken unlisted won
""")
_OF_QUAKE = _words("""
    battle belt bfg blue bullets cells chain chaingun crush cube discharge doubler flight gauntlet gold grapple
    grappling green grenades guard haste heavy hmg holdable hook invisibility invulnerability juiced kamikaze laser
    launcher lava lightning machine machinegun master medkit mega mines nail nailgun nails neutral pack plasma point
    portal prox proximity quad railgun red regen regeneration rocket rockets scout shard shells shotgun silver slime
    slugs splash suit switch telefrag teleporter thaw yellow
""")
_OF_COUNTER_STRIKE = _words("""
    ak47 aug awp bayonet bizon c4 ct cz75a deagle decoy elite famas fiveseven flashbang g3sg1 galilar glock hegrenade
    hkp2000 incgrenade inferno m249 m4a1 m4a4 mac10 mag7 molotov mp5sd mp7 mp9 negev nova off p250 p90 revolver sawedoff
    scar20 sg556 silencer smokegrenade ssg08 taser tec9 ump45 usp worldent xm1014
    butterfly canis cord css falchion flip gut karambit kukri m9 outdoor push skeleton stiletto tactical ursus
""")
_OF_HEADINGS = _words("""
    all amount attacker build cause character clan class clock column data date datetime day detail details elapsed
    equipment event faction followed frame game guild height id index is killer last lat latitude life loc location lon
    longitude map month ms name num number other paused pitch place player pos position quarter race realm reason
    recording region room rot rotation scene sec seconds segment session set side speed squad state steamid team tick
    ticks time timestamp ts type user value vel velocity version victim warmup week yaw year zone
""")
_OF_A_CENSUS = _words("""
    alliance americas asia blood china cn dark death demon dracthyr draenei druid dwarf earthen elf eu europe evoker
    gnome goblin highmountain horde human hunter iron knight korea kr kul last lightforged mage mechagnome monk neutral
    night nightborne oceania orc paladin pandaren priest rogue roster ru scourge shaman sighting synthetic taiwan tauren
    tiran troll tw undead unknown us void vulpera warlock warrior worgen zandalari deathknight demonhunter nightelf
    bloodelf
""")
_OF_A_GAME = _OF_PLAY | _OF_SESSIONS | _OF_QUAKE | _OF_COUNTER_STRIKE | _OF_HEADINGS

_BETWEEN_WORDS = re.compile(r"[ _.()\[\]-]+|(?<=[a-z])(?=[A-Z])")
_TWO_WORDS = re.compile("({}){{2}}".format("|".join(sorted(_OF_PLAY | _OF_SESSIONS | _OF_HEADINGS))))
_SHORT_NUMBER = re.compile(r"\d{1,3}")  # a longer one may be an account
_MOST_LETTERS_AND_NUMBERS = 2  # standing alone, as in `wave_2_b`; more could spell a name or an address

# Analyses need to know these for what they are.
_DEFAULT_NAME = re.compile(r"((unnamed ?)?player ?\d{0,3}|client \d+|unknown|\d{1,3})( \(\d+\))?", re.IGNORECASE)
_SIDE = (
    r"(team[ _]?)?(red|blue|green|gold|yellow|c?t|(counter-)?terrorists?|allies|axis|attack(ers?)?|defen[cs]e"
    r"|defenders?|home|away|free|spectators?|[a-z]|\d{1,5})"
)
_CONDITION = (
    r"true|false|yes|no|won|lost|win|loss|draw|pc|console|mobile"
    r"|before|after|old|new|pre|post|control|baseline|original|treatment"
)
_NUMBER_OR_VERSION = r"((v|build|version|patch)[ _-]?)?-?\d{1,5}([.,]\d{1,6}){0,3}"
_NEUTRAL_LABEL = re.compile(f"{_SIDE}|{_CONDITION}|{_NUMBER_OR_VERSION}", re.IGNORECASE)
_NETWORK_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}")


def is_default_name(name: str) -> bool:
    """Such as `Player 2`, which anybody may go by."""
    return bool(_DEFAULT_NAME.fullmatch(name))


def is_neutral_label(text: str) -> bool:
    """A side, a condition of a test, a single letter, a short number or a version."""
    return bool(_NEUTRAL_LABEL.fullmatch(text)) and not _NETWORK_ADDRESS.fullmatch(text)


def is_of_a_game(text: str) -> bool:
    """Such as `weapon_railgun`, `PlayerDied` or `Time (ms)`."""
    return _consists_of(text, _OF_A_GAME)


def is_of_an_event(text: str) -> bool:
    """Its name is stored in lower case, so `PlayerQuit` no longer shows where its two words part."""
    return is_of_a_game(text) or bool(_TWO_WORDS.fullmatch(text))


def is_of_a_census(text: str) -> bool:
    """A region, faction, class or race."""
    return _consists_of(text, _OF_A_CENSUS)


@lru_cache(maxsize=1 << 12)
def _consists_of(text: str, known: frozenset[str]) -> bool:
    words = [word.lower() for word in _BETWEEN_WORDS.split(text) if word]
    others = [word for word in words if not _is_known(word, known)]
    is_short = all(_SHORT_NUMBER.fullmatch(word) or re.fullmatch("[a-z]", word) for word in others)
    return is_short and len(others) <= _MOST_LETTERS_AND_NUMBERS


def _is_known(word: str, known: frozenset[str]) -> bool:
    """A word may be numbered, as in `wave3`."""
    return word in known or re.sub(r"\d{1,3}$", "", word) in known
