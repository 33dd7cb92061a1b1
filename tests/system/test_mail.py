"""Mail hooks, through the sendmail program of the DragonFly Mail Agent into real mailboxes."""

from email import message_from_bytes, policy


def mail_of(machine, user):
    machine.wait_until(f"test -s /var/mail/{user} && ! pgrep 'dma|sendmail'")
    return message_from_bytes(machine.sh(f"cat /var/mail/{user}").encode(), policy=policy.default)


def test_a_failure_is_mailed_with_its_output(container):
    container.sh("useradd alice")
    container.save_job("备份", fixedRate="1h", user="nobody", command="echo 磁盘已满; exit 2", onFailure={"mail": "alice"})
    mail = mail_of(container, "alice")
    assert "备份" in mail["Subject"]
    assert "磁盘已满" in mail.get_content()


def test_neither_name_nor_output_can_add_a_header_or_end_the_message(container):
    container.sh("useradd alice; useradd bob")
    container.save_job("Bcc:bob", fixedRate="1h", description="x\nBcc: bob", onFailure={"mail": "alice"},
                       command=r"printf 'Bcc: bob\r\nX-Added: 1\n\n.\nlast line\rCc: bob\n'; exit 1")
    mail = mail_of(container, "alice")
    assert {"bcc", "cc", "x-added"}.isdisjoint(name.lower() for name in mail.keys())
    assert "X-Added: 1" in mail.get_content() and "last line" in mail.get_content()
    assert not container.holds("test -s /var/mail/bob")
