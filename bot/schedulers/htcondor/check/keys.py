"""The commands of `condor_submit`. Any other name is a macro of the user's own, and is allowed."""

KEYS = frozenset(
    """
    accounting_group accounting_group_user allowed_execute_duration allowed_job_duration append_files arguments
    batch_name batch_queue buffer_size checkpoint_destination checkpoint_exit_code concurrency_limits
    concurrency_limits_expr container_image container_is_common container_service_names container_target_dir
    copy_to_spool core_size coresize cron_day_of_month cron_day_of_week cron_hour cron_minute cron_month cron_prep_time
    cron_window cuda_version dagman_log deferral_prep_time deferral_time deferral_window description docker_image
    docker_network_type docker_override_entrypoint docker_pull_policy docker_send_credentials email_attributes
    encrypt_execute_directory encrypt_input_files encrypt_output_files environment erase_output_and_error_on_restart
    error executable getenv gpus_maximum_capability gpus_minimum_capability gpus_minimum_memory gpus_minimum_runtime
    grid_resource hold hold_kill_sig image_size initialdir input jar_files java_vm_args job_ad_information_attrs
    job_lease_duration job_machine_attrs job_machine_attrs_history_length job_max_vacate_time keep_claim_idle kill_sig
    kill_sig_timeout leave_in_queue load_profile log log_xml machine_count manifest manifest_dir match_list_length
    max_idle max_job_retirement_time max_materialize max_retries max_transfer_input_mb max_transfer_output_mb
    next_job_start_delay nice_user noop_job notification notify_user on_exit_hold on_exit_hold_reason
    on_exit_hold_subcode on_exit_remove output output_destination output_directory periodic_hold periodic_hold_reason
    periodic_hold_subcode periodic_release periodic_remove periodic_vacate preserve_relative_paths priority rank
    remote_initialdir remove_kill_sig request_cpus request_disk request_gpus request_memory require_gpus requirements
    retry_request_disk retry_request_memory retry_request_memory_increase retry_request_memory_max retry_until
    run_as_owner scitokens_file should_transfer_files skip_filechecks stack_size starter_debug starter_log
    stream_error stream_input stream_output submit_event_notes success_exit_code transfer_checkpoint_files
    transfer_common_input transfer_container transfer_error transfer_executable transfer_input transfer_input_files
    transfer_output transfer_output_files transfer_output_remaps transfer_plugins universe use_oauth_services
    use_scitoken use_scitokens use_x509userproxy want_graceful_removal want_io_proxy when_to_transfer_output
    x509userproxy arguments2 environment2 java_vm_arguments transfer_input_remaps
    """.split()  # noqa: SIM905
)
MISTAKEN = {
    "request_mem": "request_memory", "request_ram": "request_memory", "request_cores": "request_cpus",
    "memory": "request_memory", "cpus": "request_cpus", "transfer_inputs": "transfer_input_files",
    "transfer_outputs": "transfer_output_files", "notify_email": "notify_user",
}  # fmt: skip
# Most commands can also be written as the job attribute that they set.
_OTHER_NAMES = {key.replace("_", ""): key for key in KEYS} | {
    "initial_dir": "initialdir", "iwd": "initialdir", "args": "arguments", "cmd": "executable", "env": "environment",
    "stdin": "input", "stdout": "output", "stderr": "error", "userlog": "log", "prio": "priority",
}  # fmt: skip


def usual_name(directive: str) -> str:
    name = directive.lower()
    return f"+{name[3:]}" if name.startswith("my.") else _OTHER_NAMES.get(name, name)
