from tests.mail.post import personal_mail


async def test_a_notification_that_the_mail_server_delivers_again_is_passed_on_once(open_office):
    office = await open_office()
    mail, another = (personal_mail("The pool is drained.", "condor@example.org", To="bob@example.org") for _ in "12")
    await office.receive(mail, b"Received: from relay\n" + mail, another)
    await office.idle()
    assert len(office.sink.raw("bob@example.org")) == 2
