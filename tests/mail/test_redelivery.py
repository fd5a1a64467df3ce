from tests.mail.post import BOT, personal_mail


async def test_a_notification_that_the_mail_server_delivers_again_is_passed_on_once(open_office):
    office = await open_office()
    mail, another = (personal_mail("The pool is drained.", "condor@example.org", To="bob@example.org") for _ in "12")
    await office.receive(mail, b"Received: from relay\n" + mail, another)
    await office.idle()
    assert len(office.sink.raw("bob@example.org")) == 2


async def test_one_mail_that_two_people_redirect_is_answered_for_each(open_office):
    office = await open_office()
    mail, people = personal_mail("Segmentation fault (core dumped)"), ("ann@example.org", "bob@example.org")
    await office.receive(*(f"Resent-From: {person}\nResent-To: {BOT}\n".encode() + mail for person in people))
    await office.idle()
    assert [len(office.sink.raw(person)) for person in people] == [1, 1]
