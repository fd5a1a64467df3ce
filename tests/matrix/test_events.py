import pytest

from handlers.matrix.events import from_message, read
from handlers.matrix.rooms import is_closed

BOT, ALICE = "@jobdoctor:example.org", "@alice:example.org"
MENTION = {"m.mentions": {"user_ids": [BOT]}}


def heard(body, direct=False, **content):
    content = {"msgtype": "m.text", "body": body} | content
    said = read({"type": "m.room.message", "event_id": "$1", "sender": ALICE, "content": content})
    return said and from_message(said, "!room", direct, BOT, "Job Doctor")


@pytest.mark.parametrize(
    ("body", "content"),
    [
        ("!job 11.0", {}),
        ("/job 11.0", {}),
        ("//job 11.0", {}),
        (" !Job\n11.0", {}),
        ("jobdoctor: 11.0", {}),
        (f"{BOT} !job 11.0", {}),
        ("Job Doctor 11.0", MENTION),
        (f"[doc](https://matrix.to/#/{BOT}): 11.0", MENTION),
        ("Job Doctor 11.0", {"formatted_body": f'<a href="https://matrix.to/#/{BOT}">Job Doctor</a> 11.0'}),
        ("> <@bob:example.org> job 7.0\n> died\n\n!job 11.0", {"m.relates_to": {"m.in_reply_to": {"event_id": "$0"}}}),
    ],
)
def test_every_way_to_address_the_bot(body, content):
    event = heard(body, **content)
    assert (event.text, event.addressed, event.place.thread) == ("11.0", True, "$1")


@pytest.mark.parametrize("body", ["!jobs", "jobdoctor is slow today", "try !job 11.0", "/jobs/run.sh failed"])
def test_talk_about_the_bot_does_not_address_it(body):
    assert not heard(body).addressed
    assert heard(body, direct=True).text == body


def test_a_thread_is_kept_and_a_direct_room_opens_none():
    assert heard("why?", **{"m.relates_to": {"rel_type": "m.thread", "event_id": "$0"}}).place.thread == "$0"
    assert heard("why?", direct=True).place.thread is None


def test_a_caption_is_text_and_a_file_s_name_is_not():
    bare = heard("job.err", msgtype="m.file", url="mxc://a/b", info={"size": 7})
    captioned = heard("!job why?", msgtype="m.file", url="mxc://a/b", filename="job.err")
    assert (bare.text, bare.uploads[0].name, bare.uploads[0].size) == ("", "job.err", 7)
    assert (captioned.text, captioned.uploads[0].name) == ("why?", "job.err")


@pytest.mark.parametrize(
    "content",
    [
        {"msgtype": "m.notice"},
        {"m.relates_to": {"rel_type": "m.replace", "event_id": "$0"}},
        {"m.relates_to": "nonsense"},
        {"formatted_body": "\ud800"},
    ],
)
def test_notices_edits_and_malformed_events_are_ignored(content):
    assert heard("!job 11.0", **content) is None


def state(kind, key="", **content):
    return {"type": f"m.room.{kind}", "state_key": key, "content": content}


@pytest.mark.parametrize(
    ("extra", "closed"),
    [
        (state("join_rules", join_rule="invite"), True),
        (state("member", "@bob:example.org", membership="leave"), True),
        (state("member", "@bob:example.org", membership="invite"), False),
        (state("join_rules", join_rule="public"), False),
        (state("join_rules", join_rule="restricted"), False),
        (state("history_visibility", history_visibility="world_readable"), False),
        (state("third_party_invite", "token", display_name="b...@example.org"), False),
    ],
)
def test_a_room_is_closed_only_if_nobody_else_can_come_to_read_it(extra, closed):
    members = [state("member", user, membership="join") for user in (BOT, ALICE)]
    assert is_closed([*members, extra], {BOT, ALICE}) is closed


def test_a_message_knows_when_it_was_sent():
    source = {"type": "m.room.message", "event_id": "$1", "sender": ALICE, "origin_server_ts": 1_500}
    said = read(source | {"content": {"msgtype": "m.text", "body": "mine"}})
    assert from_message(said, "!room", True, BOT, None).sent_at == 1.5
