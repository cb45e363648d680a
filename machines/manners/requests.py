"""What users may ask for themselves, and words of danger that a model has passed over."""

from pathlib import Path

from turnchart.machines.core.callbacks import action
from turnchart.machines.core.effects import OPERATOR
from turnchart.machines.core.events import about, host_event, known_locale, user_event
from turnchart.machines.core.languages import speaks
from turnchart.machines.core.outline import NoData
from turnchart.machines.core.setting_kinds import language_tag
from turnchart.machines.core.states import stay
from turnchart.machines.core.subject_chart import SubjectChart
from turnchart.machines.core.times import zone_called
from turnchart.machines.manners.chart import Chart


@user_event(
    "set_timezone",
    examples={
        "en": ["my time zone is {timezone}", "my timezone is {timezone}", "set my time zone to {timezone}"],
        "zh": ["我的时区是{timezone}", "把时区改成{timezone}", "我用北京时间 {timezone=Asia/Shanghai}"],
        "es": ["mi zona horaria es {timezone}"],
    },
)
class SetTimezone:
    """The user has moved, or gave their time zone."""

    timezone: str = about("An IANA name.")


@user_event(
    "set_language",
    examples={
        "en": ["speak English {locale=en}", "English please {locale=en}", "speak Chinese {locale=zh}"],
        "zh": ["说中文 {locale=zh}", "请说中文 {locale=zh}", "说英文 {locale=en}", "请说英文 {locale=en}"],
        "es": ["habla español {locale=es}", "en español por favor {locale=es}"],
    },
)
class SetLanguage:
    """The user asks you to write in another language."""

    locale: str = about("A tag such as es.", validator=known_locale)


@user_event(
    "forget_me",
    rule="G7",
    examples={
        "en": ["forget me", "delete my data", "erase my data", "delete all my data", "please delete my data"],
        "zh": ["删除我的数据", "删除我的所有数据", "请删除我的数据", "把我的数据删了"],
        "es": ["borra mis datos", "elimina mis datos"],
    },
)
class ForgetMe:
    """The user wants all their data erased."""

    ignores_data = True


@host_event("words_of_danger", rule="G6", model=True)
class WordsOfDanger:
    """The user wrote of suicide or self-harm in so many words, and the model found no danger in them."""


@host_event("attended")
class Attended:
    """A person has dealt with words of danger or unread messages, or has turned down a request to be erased."""


@host_event("preferences_read")
class PreferencesRead:
    """A file of the user's preferences has been obeyed. It is obeyed again only where it differs from these values."""

    values: dict[str, str]


class Requests(SubjectChart, Chart[NoData]):
    """Takes what concerns the subject and no protocol. All that it keeps is in the profile."""

    accepts = (*SubjectChart.accepts, SetTimezone, SetLanguage, ForgetMe, WordsOfDanger, Attended, PreferencesRead)  # type: ignore[assignment]
    wording = Path(__file__).parent

    set_timezone = stay(SubjectChart.ready, on="take_zone")
    set_language = stay(SubjectChart.ready, on="take_language")
    forget_me = stay(SubjectChart.ready, on=["take_floor", "await_erasure"])
    words_of_danger = stay(SubjectChart.ready, on=["comfort_subject", "alert_operator"])
    attended = stay(SubjectChart.ready, on="clear_requests")
    preferences_read = stay(SubjectChart.ready, on="keep_preferences")

    @action("say:timezone")
    def take_zone(self, given: SetTimezone) -> None:
        """Set the zone and say what time it is there, or else ask for a city."""
        if zone := zone_called(given.timezone):
            self.profile.timezone = zone
            self.say("timezone", zone=zone.replace("_", " "), time=f"{self.now.astimezone(self.zone):%H:%M}")
        else:
            self.say("timezone", "unknown")

    @action("say:language")
    def take_language(self, given: SetLanguage) -> None:
        """Set the language, and confirm it in that language if we have words in it."""
        self.profile.locale = language_tag(given.locale)
        known = speaks(self._step.instance.outline.catalogue.languages(self.policy), self.locale)
        self.say("language", "text" if known else "other")

    @action("handoff:operator", "say:forget_me", rule="G7")
    def await_erasure(self) -> None:
        """Start nothing more, and leave the erasing to a person, since it cannot be undone."""
        self.profile.erasure_asked_at, self.profile.held = self.profile.erasure_asked_at or self.now, self.world.moment
        self.hand_off(OPERATOR, ["forget_me"])
        self.say("forget_me")

    @action("handoff:operator", rule="G6")
    def alert_operator(self) -> None:
        self.profile.danger_words_at = self.profile.danger_words_at or self.now
        self.hand_off(OPERATOR, ["words_of_danger"])

    @action()
    def clear_requests(self) -> None:
        self.profile.erasure_asked_at = self.profile.danger_words_at = None
        self.mark("attended")

    @action()
    def keep_preferences(self, read: PreferencesRead) -> None:
        self.profile.preferences = read.values
